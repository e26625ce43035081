"""One trajectory as text for the terminal."""

from collections import defaultdict
from collections.abc import Mapping

from classifiers.facts.envelopes import open_result
from classifiers.findings import Finding
from classifiers.operations.reading import command_of
from classifiers.taxonomy import Mode
from classifiers.text.values import show
from workbench.analysis.clusters.naming import mode_label
from workbench.cli.terminal import out, say
from workbench.store.stored import Stored
from workbench.terms import BASES, GRADERS, NO_FAULT_FOUND, STOPS
from workbench.wording import SPEAKERS, count

_ENDS = 3
_LONGEST_LINE = 240
_CHECKS = 12
_OUTCOMES = {True: "passed", False: "failed", None: "no outcome logged"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_trajectory(stored: Stored, modes: Mapping[str, Mode], full: bool) -> None:
    """Write the diagnosis, the steps and the patch. Unless `full`, long texts lose their middle."""
    _print_diagnosis(stored, modes)
    log = stored.trajectory
    calls, findings = defaultdict(list), defaultdict(list)
    for index, call in enumerate(log.calls):
        calls[call.message].append(index)
    for finding in stored.diagnosis.findings:
        at = finding.message if finding.call is None else log.calls[finding.call].message
        findings[at].append(finding)
    results = {call.result_message for call in log.calls}
    for at, message in enumerate(log.messages):
        indent = "    " * min(message.depth, 6)
        if at in calls or at not in results:
            agent = f" {message.agent}" if message.agent and message.role == "assistant" else ""
            out.print()
            say(f"{indent}[{at}] {SPEAKERS[message.role]}{agent}", style="bold")
            _print_text(message.content, f"{indent}    ", full)
        for index in calls[at]:
            _print_call(stored, index, f"{indent}    ", full)
        for finding in findings.pop(at, ()):
            _print_finding(finding, modes)
    out.print()
    say(f"The run ended with: {log.error}" if log.error else "")
    for finding in (one for left in findings.values() for one in left):
        _print_finding(finding, modes)
    if log.patch:
        say("The final patch", style="bold")
        for line in log.patch.splitlines():
            say(line.expandtabs() or " ", style=_DIFF_STYLES.get(line[:1]))


def _print_diagnosis(stored: Stored, modes: Mapping[str, Mode]) -> None:
    log, found = stored.trajectory, stored.diagnosis
    say(f"{log.task_id}, trial {log.trial} of {stored.run}: {_OUTCOMES[log.outcome]}", style="bold")
    sizes = f"{count(len(log.messages), 'message')}, {count(len(log.calls), 'call')}"
    ending = STOPS[found.stop].label.lower()
    say(f"{sizes}, {count(len(found.findings), 'finding')}. Ending: {ending}.")
    basis = f"The verdict rests on {BASES[found.basis].label.lower()}"
    if cause := found.root_cause:
        root = found.findings[cause.finding]
        say(f"Root cause: {mode_label(root.mode, modes)}; owner: {cause.owner}. {root.summary}")
        for link in cause.chain:
            note = "It shows here." if link.note == root.summary else link.note
            say(f"    [{link.message}] {note}")
        say(f"{basis}.")
    else:
        caveat = f", so {NO_FAULT_FOUND}" if found.basis == "log" else "."
        say(f"Nothing decisive was found. {basis}{caveat}")
    if grader := log.grader:
        say(f"The grader: {GRADERS[grader.kind].label.lower()}. {grader.summary}")
        for check in grader.failed[:_CHECKS]:
            say(f"    {': '.join(filter(None, (check.name, check.message)))}")
        if grader.failures > _CHECKS:
            say(f"    and {grader.failures - _CHECKS:,} more")


def _print_call(stored: Stored, index: int, indent: str, full: bool) -> None:
    call = stored.trajectory.calls[index]
    command = command_of(call.name, call.arguments, "")
    limit = 10**9 if full else _LONGEST_LINE
    written = ", ".join(f"{name}={show(value, limit)}" for name, value in call.arguments.items())
    text = (
        f"$ {command}" if command else f"{call.name}({call.raw if call.parse_error else written})"
    )
    _print_text(text, indent, full, "cyan")
    if call.result is not None:
        opened, step = open_result(call.result, command is not None), stored.diagnosis.steps[index]
        _print_text(opened.text.strip("\n") or "(empty)", f"{indent}| ", full, "dim")
        if step.status == "failed" or step.check == "red":
            say(f"{indent}({'the check' if step.check else 'the call'} failed)", style="yellow")


def _print_finding(finding: Finding, modes: Mapping[str, Mode]) -> None:
    words = f">> {mode_label(finding.mode, modes)} ({finding.severity}): {finding.summary}"
    say(words, style="bold red" if finding.severity == "decisive" else "yellow")


def _print_text(text: str, indent: str, full: bool, style: str | None = None) -> None:
    lines = [line.expandtabs() for line in text.splitlines() if full or line.strip()]
    if not full:
        if (hidden := len(lines) - 2 * _ENDS) > 1:
            lines[_ENDS:-_ENDS] = [f"… {hidden:,} more lines"]
        lines = [one if len(one) <= _LONGEST_LINE else f"{one[:_LONGEST_LINE]}…" for one in lines]
    say(*(indent + line for line in lines), style=style)

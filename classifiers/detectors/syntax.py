"""Calls that no tool could take: unreadable, never run, or aimed at a tool that is not there."""

from collections.abc import Iterator

from classifiers.detectors.base import NotChecked, error_of, on_call, spell_call
from classifiers.detectors.evidence import CallEvidence, FormatEvidence
from classifiers.facts.names import NO_SUCH_TOOL, nearest
from classifiers.findings import Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.records import ExpectedCall
from classifiers.taxonomy import Mode
from classifiers.text.call_syntax.replies import TextCall, parse_reply
from classifiers.text.values import argument_values, show

INVALID_FORMAT = Mode(
    "invalid_format",
    "Malformed call",
    "A call could not be parsed, or was written as text and never ran.",
    "ToolScan IFE",
    family="form",
    rank=10,
    phrases=("Calls are malformed and cannot be parsed",),
    fixes=(
        "Constrain decoding to the call syntax, or return the parser's error to the agent so "
        "that it tries again.",
    ),
    by_place=False,
)
INCORRECT_FUNCTION_NAME = Mode(
    "incorrect_function_name",
    "Unknown tool",
    "The agent called a tool that was not on offer.",
    "ToolScan IFN",
    family="tool_choice",
    rank=20,
    phrases=(
        "The agent calls {tool}, a tool that is not on offer",
        "The agent calls tools that are not on offer",
    ),
    fixes=(
        "Answer an unknown name with the nearest real ones. The Tools page lists the invented "
        "names; a common one may be worth adding.",
    ),
    by_place=False,
)


def malformed_calls(case: Case) -> Iterator[Finding]:
    """Calls whose text cannot be parsed, and replies that are calls which nothing ran."""
    for index, call in enumerate(case.calls):
        if call.parse_error:
            subject = f"The call to {call.name}" if call.name else "A call"
            raw = show((call.raw or "").strip('"'), quote=True)
            ran = " The tool ran all the same." if case.steps[index].status == "ok" else ""
            yield on_call(
                case,
                index,
                "invalid_format",
                case.severity_of_fault(index),
                f"{subject} cannot be parsed ({call.parse_error}): {raw}.{ran}",
                kind="unparsable",
                evidence=FormatEvidence(raw=(call.raw or "")[:1000], cause=call.parse_error),
            )
    for message, written in case.unexecuted:
        spelled = (
            written.name if written.parse_error else spell_call(written.name, written.arguments)
        )
        severity = _cost_of_not_running(case, message, written)
        stopped_here = message == case.last_turn and severity == "waste"
        yield Finding(
            "invalid_format",
            severity,
            f"The call {spelled} was written as reply text, so it never ran.",
            message=message,
            tool=written.name,
            kind="not_executed",
            evidence=dict(CallEvidence(arguments=written.arguments)),
            trail=Trail(unexecuted=message, may_decide=stopped_here and not case.is_satisfied),
        )
    if not case.toolbox.names and _writes_like_a_call(case):
        raise NotChecked("a reply is written like a call, and the log has no tool definitions")


def _writes_like_a_call(case: Case) -> bool:
    known = {call.message for call in case.calls} | {message for message, _ in case.unexecuted}
    replies = (case.trajectory.messages[i].content for i in case.replies[-3:] if i not in known)
    written = (call for reply in replies if len(reply) < 4000 for call in parse_reply(reply).calls)
    return case.trajectory.executed and any(call.name and call.arguments for call in written)


def _cost_of_not_running(case: Case, message: int, written: TextCall) -> Severity:
    calls = case.calls
    if any(call.name == written.name and call.message > message for call in calls):
        return "recovered"
    stopped_here = message == case.last_turn
    if case.alignment:
        needed = any(case.expected[index].name == written.name for index in case.missing)
        return "decisive" if needed or (case.missing and stopped_here) else "waste"
    if any(call.name == written.name for call in calls):
        return "hint"  # It may only recount a call that did run.
    return (
        "decisive"
        if stopped_here
        and case.operation(ExpectedCall(written.name, written.arguments)).effect
        in ("write", "unknown")
        else "waste"
    )


def unknown_tools(case: Case) -> Iterator[Finding]:
    """Calls to a tool that the catalogue lacks, or that the environment says it does not have."""
    if not case.toolbox.names:
        raise NotChecked("the log has no tool definitions")
    return _unknown(case)


def tools_said_to_be_unknown(case: Case) -> Iterator[Finding]:
    """With no catalogue, only an error that says so shows an unknown tool."""
    return iter(()) if case.toolbox.names else _unknown(case)


def _unknown(case: Case) -> Iterator[Finding]:
    unknown = [index for index in range(len(case.steps)) if is_unknown_tool(case, index)]
    by_name: dict[str, list[int]] = {}
    for index in unknown:
        by_name.setdefault(case.calls[index].name, []).append(index)
    for name, indices in by_name.items():
        yield _describe_unknown(case, name, indices)


def _describe_unknown(case: Case, name: str, indices: list[int]) -> Finding:
    index = next((i for i in indices if case.severity_of_fault(i) == "decisive"), indices[0])
    pair, severity = case.pair_of.get(index), case.severity_of_fault(index)
    meant = nearest(name, case.toolbox.names or [call.name for call in case.expected])
    if pair and pair.relation == "stand_in" and pair.expected is not None:
        meant = case.expected[pair.expected].name
    elif meant is None and case.missing:
        # A needed tool that takes the very same values is what it stood for.
        values = argument_values(case.calls[index].arguments)
        needed = (case.expected[wanted] for wanted in case.missing)
        meant = next(
            (c.name for c in needed if values and argument_values(c.arguments) == values), None
        )
    if name in case.toolbox:
        kind, summary, meant = "not_offered", f"{name} was not on offer in this run", None
    else:
        kind = "invented"
        summary = f"There is no tool {show(name)}" + (f"; the nearest is {meant}" if meant else "")
    later = zip(case.calls[index:], case.steps[index:], strict=True)
    if severity == "waste" and any(c.name == meant and s.status != "failed" for c, s in later):
        severity = "recovered"
    summary += f". It was called {len(indices)} times." if indices[1:] else "."
    evidence, trail = error_of(case, index), Trail(calls=indices, nearest=meant or None)
    mode = "incorrect_function_name"
    return on_call(case, index, mode, severity, summary, kind=kind, evidence=evidence, trail=trail)


def is_unknown_tool(case: Case, index: int) -> bool:
    """Whether a call names no tool. One that worked has a tool, whatever the catalogue says."""
    call, status = case.calls[index], case.steps[index].status
    if call.parse_error:
        return False
    if case.is_command(index) and status == "failed":
        return False  # What a command lacks is a program or a function, not a tool.
    if status == "failed" and NO_SUCH_TOOL.search((call.result or "")[:300]):
        return True
    if not case.toolbox.names or call.name in case.toolbox or status in ("ok", "empty"):
        return False
    if any(expected.name == call.name for expected in case.expected):
        return False
    if status == "unknown":
        return not (case.trajectory.executed and case.steps[index].effect == "neutral")
    # A separate catalogue may be incomplete: then an error of the tool's own shows that it exists.
    named = call.name.lower() in (call.result or "").lower()
    return (
        named or not case.toolbox.supplied or nearest(call.name, case.toolbox.names, 90) is not None
    )

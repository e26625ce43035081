"""Runs that the agent ended by itself before the work was done."""

from collections.abc import Iterator

from classifiers.detectors.base import require_ending
from classifiers.detectors.evidence import EndingEvidence
from classifiers.facts.speech import CHANGES
from classifiers.findings import Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.operations.effects import verb_family
from classifiers.taxonomy import Mode
from classifiers.text.values import show
from classifiers.text.words import name_words

PREMATURE_STOP = Mode(
    "premature_stop",
    "Premature stop",
    "The agent stopped by itself before the work was done.",
    "practice",
    family="omission",
    rank=165,
    phrases=("The agent stops before the work is done",),
    fixes=(
        "Have the harness answer a turn that holds neither a call nor a final answer by telling "
        "the agent to go on.",
    ),
    by_place=False,
    nature="omission",
)

_KINDS = {
    "mid_action": ("announced_action", "The run ends on an action that was never taken: {words}"),
    "empty": (
        "empty_reply",
        "The agent's last turn is empty: it neither answers nor calls a tool.",
    ),
    "cut_off": ("cut_off", "The agent's last turn breaks off: …{words}"),
    "gave_up": ("gave_up", "The agent gives up: {words}"),
}


def premature_stop(case: Case) -> Iterator[Finding]:
    """An ending that shows unfinished work. Giving up may be right, so alone it is a hint."""
    require_ending(case)
    stop, words = case.ending.stop, case.ending.words
    if stop not in _KINDS or any(message == case.last_turn for message, _ in case.unexecuted):
        return
    # With a reference, only a call that is still missing shows that work was left.
    chosen = case.ending.by_choice and any(step.effect == "write" for step in case.steps)
    chosen = chosen and all(step.status != "failed" for step in case.steps)
    weak = ((stop == "gave_up" and not chosen) or case.has_own_reference) and not case.missing
    severity: Severity = "hint" if weak or _may_be_done(case) else "decisive"
    kind, summary = _KINDS[stop]
    if all(message.role != "assistant" for message in case.trajectory.messages):
        # The log may be at fault as well as the agent.
        severity, summary = "hint", "The log holds no turn by the agent."
    yield Finding(
        "premature_stop",
        severity,
        summary.format(words=show(words or "", 140, quote=True)),
        message=case.last_turn,
        kind=kind,
        expected_call=case.missing[0] if case.missing else None,
        evidence=dict(EndingEvidence(text=words)) if words else {},
        trail=Trail(may_decide=stop == "gave_up" and severity == "hint"),
    )


def _may_be_done(case: Case) -> bool:
    """Whether only the closing words are at fault, in a run whose work is on records, not files."""
    if case.missing or case.last_turn is None:
        return False
    stop, words = case.ending.stop, case.ending.words
    on_files = any(op.via in ("shell", "code") or op.changed for op in case.operations)
    if stop == "cut_off" and not case.trajectory.messages[case.last_turn].cut_off:
        return not on_files  # A code block that is left open may be no more than untidy.
    if stop == "mid_action" and words and not case.meanings.is_foreign(words):
        # "Let's work it out" promises nothing that a tool would do.
        families = {verb_family(word) for word in name_words(words)}
        return not on_files and families.isdisjoint(("read", *CHANGES))
    if stop != "empty" or not case.calls:
        return False
    step, operation = case.steps[-1], case.operations[-1]
    on_a_record = operation.via != "shell" and not operation.changed
    return on_a_record and step.effect == "write" and step.status == "ok"

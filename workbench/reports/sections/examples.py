"""For each listed problem, one trajectory that shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

from classifiers.findings import Difference, Finding
from classifiers.records import Grader
from classifiers.text.patches import patch_size
from classifiers.text.values import show
from workbench import palette
from workbench.reports.document import AnyBlock, Argument, Example, ExampleStep
from workbench.reports.items import Exported
from workbench.reports.material import Material
from workbench.reports.sections.comparison import failures_of
from workbench.reports.sections.excerpt import excerpt
from workbench.reports.sections.problems import anchor_of, listed
from workbench.store.stored import Stored
from workbench.terms import BASES, GRADERS
from workbench.wording import count, shorten

_ARGUMENTS = 10
_SHARED = 5
_CHECKS = 3
_VALUE = 240
_SOURCES = {
    "user": "the user's words",
    "system": "the system prompt",
    "tool": "a tool result",
    "assistant": "the agent's own words",
}


def examples(material: Material) -> list[AnyBlock]:
    """A typical failure for each problem and, in a comparison, a task that broke."""
    first, suspect = listed(material)
    titled = [(f"{rank}. {one.name}", one) for rank, one in enumerate(first, 1)]
    titled += [(one.name, one) for one in suspect]
    shown = [(title, one, one.examples[0].trajectory_id) for title, one in titled if anchor_of(one)]
    # Finding one trajectory takes a pass over all the ids, so they are fetched together.
    items = {item.stored.id: item for item in material.items.only(key for _, _, key in shown)}
    blocks = [
        _example(material, items[key], anchor_of(one), title, one.common)
        for title, one, key in shown
    ]
    return [block for block in (*blocks, *_broken(material)) if block]


def _broken(material: Material) -> Iterator[Example | None]:
    for index, comparison in enumerate(material.comparisons[:1]):
        verdict = comparison.verdict
        found = failures_of(material, verdict.new, comparison.broken[:50])
        explained = [key for task, key, summary in found if summary and task in comparison.broken]
        if explained:
            title = f"A task that {verdict.base} solves more often than {verdict.new}"
            [item] = material.items.only(explained[:1])
            yield _example(material, item, f"broken-{index}", title, ())


def _example(
    material: Material, item: Exported, anchor: str, title: str, shared: Sequence[str]
) -> Example | None:
    stored, root = item.stored, item.stored.diagnosis.root_cause
    log = stored.trajectory
    identity = f"Task {shorten(log.task_id, 80)}, trial {log.trial} of {stored.run}"
    if log.grader and (root is None or log.grader.kind == "grader_broke"):
        label, color = GRADERS[log.grader.kind].label, palette.GRADERS[log.grader.kind]
        summary, facts = log.grader.summary, tuple(_grader_facts(log.grader, log.patch))
        asked = [
            ExampleStep(at, "User", shorten(one.content, 420))
            for at, one in enumerate(log.messages)
            if one.role == "user"
        ]
        common, steps = tuple(shared[:_SHARED]), tuple(asked[:1])
        return Example(anchor, title, common, identity, label, color, summary, steps, (), facts)
    if root is None:
        return None
    finding = stored.diagnosis.findings[root.finding]
    return Example(
        anchor=anchor,
        title=title,
        shared=tuple(shared[:_SHARED]),
        identity=identity,
        mode=material.mode(finding.mode).label,
        color=palette.mode_color(finding.mode),
        summary=shorten(finding.summary, 600),
        steps=excerpt(stored.trajectory, root, finding),
        arguments=tuple(_arguments(stored, finding)),
        facts=tuple(_facts(item, finding, stored.finding_ids[root.finding])),
    )


def _grader_facts(grader: Grader, patch: str | None) -> Iterator[str]:
    for check in grader.failed[:_CHECKS]:
        name = "" if check.message.startswith(check.name) else shorten(check.name, 160)
        said = ": ".join(filter(None, (name, shorten(check.message, 400))))
        yield f"{'Broken' if check.broken else 'Failed'}: {said}".rstrip(".") + "."
    if grader.failures > _CHECKS:
        yield f"And {grader.failures - _CHECKS:,} more."
    if patch:
        files, lines = patch_size(patch)
        yield f"The patch changes {count(lines, 'line')} in {count(files, 'file')}."


def _arguments(stored: Stored, finding: Finding) -> list[Argument]:
    """The call at fault beside the expected one: of one tool, only where they differ."""
    alignment, log = stored.diagnosis.alignment, stored.trajectory
    if alignment is None or finding.expected_call is None:
        return []
    pair = next((one for one in alignment.pairs if one.expected == finding.expected_call), None)
    if pair is None:
        return []
    expected = log.references[alignment.reference].calls[finding.expected_call]
    call = None if pair.call is None else log.calls[pair.call]
    name = call.name if call else "never called"
    tools = Argument("Tool", name, expected.name, name != expected.name)
    if pair.relation == "differs":
        return [tools, *map(_difference, pair.differences[:_ARGUMENTS])]
    used = call.arguments if call else {}
    keys = list(dict.fromkeys([*used, *expected.arguments]))[:_ARGUMENTS]
    rows = (Argument(key, _cell(used, key), _cell(expected.arguments, key), False) for key in keys)
    return [tools, *rows]


def _difference(found: Difference) -> Argument:
    used = "left out" if found.change == "omitted" else show(found.used, _VALUE)
    expected = "not wanted" if found.change == "added" else show(found.expected, _VALUE)
    return Argument(found.path, used, expected, True)


def _cell(arguments: dict[str, Any], key: str) -> str:
    return show(arguments[key], _VALUE) if key in arguments else "–"


def _facts(item: Exported, finding: Finding, finding_id: str) -> Iterator[str]:
    calls = item.stored.trajectory.calls
    calls_at: dict[object, int] = {
        call.result_message: call.message for call in calls if call.result_message
    }
    for side in ("used", "expected"):
        seen = finding.evidence.get(f"{side}_seen")
        if not isinstance(seen, dict):
            continue
        if (source := seen.get("source")) in _SOURCES:
            at = calls_at.get(seen.get("message"), seen.get("message"))
            where = "" if at is None else f" (step {at})"
            yield f"The {side} value first appears in {_SOURCES[source]}{where}."
        else:
            yield f"The {side} value appears nowhere earlier in the conversation."
    others = sum(one.severity == "decisive" for one in item.stored.diagnosis.findings) - 1
    if others > 0:
        yield f"It has {count(others, 'other decisive finding')}."
    yield f"The verdict rests on {BASES[item.stored.diagnosis.basis].label.lower()}."
    if grader := item.stored.trajectory.grader:
        yield f"The grader says: {shorten(grader.summary, 300).rstrip('.')}."
    if review := item.review_of(finding_id):
        yield f"A review {review} this finding."
    yield from (f"Note: {shorten(note, 400)}" for note in item.notes[:3])

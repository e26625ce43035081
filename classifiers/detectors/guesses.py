"""Values that the agent supplied itself, where a look-up was to give them and had not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from classifiers.detectors.base import on_call, require_arguments, spell_list, spell_step
from classifiers.detectors.evidence import ArgumentEvidence
from classifiers.detectors.tool_errors import unrecovered
from classifiers.facts.endings import closing_words
from classifiers.facts.speech import admits
from classifiers.facts.transcript import NOWHERE
from classifiers.findings import Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.text.dates import read_date
from classifiers.text.identifiers import is_traceable, shape
from classifiers.text.literals import parse_literal
from classifiers.text.values import last_key, leaves, show
from classifiers.text.words import name_words

_SHORT_RESULT = 2000
_BATCH = 20
# Small whole numbers, years and the parts of dates, times and ids are no figures to look up.
_FIGURE = re.compile(
    r"(?<![\w.:/#-])(?!(?:19|20)\d\d\b)(?:\d{3,}(?:\.\d+)?|\d+\.\d+)(?![\w:/-]|\.\d)"
)


def premature_values(case: Case) -> Iterator[Finding]:
    """A call that was made together with the look-up whose answer it needed."""
    require_arguments(case)
    for index, call in enumerate(case.calls):
        pair = case.pair_of.get(index)
        if not index or case.calls[index - 1].message != call.message or case.is_command(index):
            continue
        if (pair and pair.relation == "equal") or call.message > case.first_gap:
            continue
        lookups = (
            earlier
            for earlier in range(max(0, index - _BATCH), index)
            if case.calls[earlier].message == call.message
            and case.calls[earlier].name != call.name
            and case.steps[earlier].effect == "read"
        )
        found = ((one, leaf) for one in lookups if (leaf := _stands_in_for(case, one, index)))
        if first := next(found, None):
            yield _premature(case, index, first[0], *first[1])


def _stands_in_for(case: Case, lookup: int, index: int) -> tuple[str, Any] | None:
    """An argument that nothing gave, and that names the look-up or imitates what it returned."""
    result, returned = case.calls[lookup].result or "", []
    if result.startswith("{") and len(result) < _SHORT_RESULT:
        with suppress(ValueError):
            returned = leaves(parse_literal(result))
    passed = {str(value) for _, value in case.leaves[index]}
    unused = [(last_key(path), value) for path, value in returned if str(value) not in passed]
    words = {*name_words(case.calls[lookup].name), *(w for k, _ in unused for w in name_words(k))}
    schema = case.toolbox.signature(case.calls[index].name)
    for path, value in case.leaves[index]:
        text, key = str(value), last_key(path)
        if not is_traceable(value) or read_date(text) or text in result:
            continue
        # `<order id>`, `nearest_airport` or `$get_user.id`.
        symbolic = re.search(r"^[<{$\[]|_", text) and len(words & set(name_words(text))) > 1
        imitates = any(
            name == key
            or (len(returned) == 1 and _form(right) == _form(value) and not text.islower())
            for name, right in unused
        )
        offered = schema and schema.offers(key, value)
        if (symbolic or imitates) and not offered and _is_unseen(case, value, index):
            return path, value
    return None


def _form(value: Any) -> str:
    return re.sub(r"\d", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", str(value))))


def _premature(case: Case, index: int, lookup: int, path: str, value: Any) -> Finding:
    step = case.steps[index]
    severity: Severity = "waste" if step.status == "failed" else "hint"
    if case.made_good[index] is not None:
        severity = "recovered"
    elif step.effect == "write" and step.status == "ok":
        # A write may well set what the look-up beside it reads, so this has to earn more.
        severity = "waste"
    return on_call(
        case,
        index,
        "ungrounded_argument",
        severity,
        f"{path} is {show(value)}, in place of what {spell_step(case, lookup)} was to return. "
        "Both were called at once, so its answer had not come.",
        path=path,
        kind="not_yet_returned",
        evidence=ArgumentEvidence(shape=shape(value)),
        trail=Trail(
            used=value, made_up=value, may_decide=severity != "recovered" and not case.is_satisfied
        ),
    )


def figures_without_a_source(case: Case) -> Iterator[Finding]:
    """The last look-up failed, and a write or the answer has figures that no result holds."""
    reads = [index for index, step in enumerate(case.steps) if step.effect == "read"]
    if not reads or case.steps[source := reads[-1]].status != "failed" or case.is_satisfied:
        return
    if source not in unrecovered(case) or case.first_gap < len(case.trajectory.messages):
        return
    if any(step.effect == "unknown" for step in case.steps[source:]):
        return  # A script may have got them another way.
    # Figures may have been worked out from what other calls did return.
    alone = not any(s.status == "ok" and s.effect != "write" for s in case.steps)
    failed = f"{spell_step(case, source)} had failed: {show(case.calls[source].result, 80)}"
    for index in range(source + 1, len(case.calls)):
        step = case.steps[index]
        written = " ".join(str(value) for _, value in case.leaves[index])
        wrote = step.effect == "write" and step.status == "ok"
        if figures := wrote and _unseen_figures(case, written, index):
            severity: Severity = "decisive" if alone and not case.alignment else "hint"
            wrote_them = f"{spell_step(case, index)} writes {spell_list(figures)}"
            summary = f"{wrote_them}, which nothing had given. {failed}"
            trail = Trail(made_up=figures[0], may_decide=severity == "hint")
            yield on_call(
                case,
                index,
                "ungrounded_argument",
                severity,
                summary,
                kind="source_failed",
                trail=trail,
            )
            return
    answer = closing_words(case)
    if (figures := _unseen_figures(case, answer, None)) and not admits(answer, case.meanings):
        yield Finding(
            "false_success_claim",
            "decisive" if alone else "hint",
            f"The answer gives {spell_list(figures)}, which nothing had given. {failed}",
            message=case.last_turn,
            kind="source_failed",
            trail=Trail(made_up=figures[0], may_decide=not alone),
        )


def _unseen_figures(case: Case, text: str, index: int | None) -> list[str]:
    figures = dict.fromkeys(_FIGURE.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text[:4000])))
    return [figure for figure in figures if _is_unseen(case, figure, index)]


def _is_unseen(case: Case, value: Any, index: int | None) -> bool:
    spellings = [value]
    with suppress(ValueError):
        spellings += [float(value), f"{float(value):,.2f}", f"{float(value):,.0f}"]
    return all(case.transcript.supplied(one, index) is NOWHERE for one in spellings)

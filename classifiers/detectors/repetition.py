"""The same call again, and the same round of calls again, with nothing to show for it."""

import posixpath
import re
from collections.abc import Iterator

from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix, Prefix

from classifiers.detectors.base import error_of, on_call, require_arguments, spell_list, spell_step
from classifiers.detectors.evidence import RepeatEvidence
from classifiers.detectors.extra_calls import fails_task, is_harmless_repeat
from classifiers.findings import Finding, Severity, Trail
from classifiers.matching.case import Case
from classifiers.operations.programs import WINDOW_MOVES
from classifiers.taxonomy import Mode
from classifiers.text.values import show

REPEATED_CALL = Mode(
    "repeated_call",
    "Repeated call",
    "An identical call was made again although nothing had changed.",
    "ToolScan RAC",
    family="waste",
    rank=60,
    phrases=(
        "{tool} is called again with nothing changed",
        "A call is repeated with nothing changed",
    ),
    fixes=(
        "Have the result say plainly that the work is done, and make writes safe to repeat or "
        "refuse the duplicate.",
    ),
    by_place=False,
)
LOOP = Mode(
    "loop",
    "Loop",
    "The agent went round the same calls and got the same results.",
    "practice",
    family="waste",
    rank=50,
    phrases=("The agent goes round in circles on {tool}", "The agent goes round in circles"),
    fixes=(
        "Have the harness point out a call that repeats with the same result, and tell the "
        "agent what to do when it is stuck.",
    ),
    by_place=False,
)

_IN_PROGRESS = re.compile(
    r"\b(?:pending|running|queued|processing|in.progress|waiting|not ready)\b", re.I
)
# A duration, a time of day, an address in memory, or the id of a process or a request.
_VOLATILE = re.compile(
    r"\b\d+(?:\.\d+)? ?(?:[mµun]?s|secs?|seconds?)\b|\d\d:\d\d:\d\d(?:[.,]\d+)?|\b0x[0-9a-f]{6,}"
    r"|\b(?:pid|process|duration\w*|elapsed\w*|took|wall.time|(?:request|trace|chunk).?id)\W{1,4}[\w.-]+"
    r"|\[\d+\]\+? \d+|(?<=\w)\[\d{3,}\]|/tmp/tmp\w+",
    re.I,
)
# Between two failures, any long figure or id is beside the point.
_FIGURES = re.compile(rf"{_VOLATILE.pattern}|\b(?=[a-z]{{0,40}}\d)[\w-]{{4,}}|/tmp/[\w.-]+", re.I)
# Two results are compared where they differ, with enough around it to tell what does.
_COMPARED, _MARGIN = 2000, 60
_UNSEEN = re.compile(r"\[(?:image|on the screen[^\]]*)\]")
_LONGEST_CYCLE = 8
_STUCK = 3
_WORD = re.compile(r"\w+")
_SAME_QUESTION = 70
# A result with no greater share of unseen words than this has brought nothing new.
_NEW = 0.2
# Retrying a passing fault and polling are right, but not without end.
_PATIENCE = 10


def repeated_calls(case: Case) -> Iterator[Finding]:
    """One finding for each call that was repeated, however many times."""
    require_arguments(case)
    if len(case.twins) == len(case.calls):
        return
    latest: dict[tuple[str, bytes], int] = {}
    repeats: dict[int, list[int]] = {}
    original: dict[int, int] = {}
    last_change = -1
    varying = set()
    for index, key in enumerate(case.fingerprints):
        earlier = latest.get(key)
        if earlier is not None and earlier >= last_change:
            if _is_pointless(case, earlier, index):
                original[index] = original.get(earlier, earlier)
                repeats.setdefault(original[index], []).append(index)
            elif _moved_on(case, earlier, index):
                varying.add(original.get(earlier, earlier))
        latest[key] = index
        if _may_have_changed(case, index):
            last_change = index
    for first, again in repeats.items():
        if first not in varying:
            yield _describe_repeat(case, first, again)


def _moved_on(case: Case, earlier: int, index: int) -> bool:
    """Whether the answer changed by itself, which shows that asking again was polling."""
    wrote = case.steps[earlier].effect == "write" and case.steps[earlier].status != "failed"
    return not wrote and not _went_wrong(case, index) and not _same_result(case, earlier, index)


def _may_have_changed(case: Case, index: int) -> bool:
    step = case.steps[index]
    # A command that failed may have done half of its work, and time passes during a wait.
    took_effect = step.status != "failed" or case.is_command(index)
    return (step.effect in ("write", "unknown") and took_effect) or case.operations[index].waits


def _same_result(case: Case, first: int, second: int) -> bool:
    one, other = case.calls[first].result, case.calls[second].result
    if _is_unseen(case, first, second):
        return False
    if one is not None and one.startswith("[") and one.endswith("]") and _UNSEEN.match(one):
        return False  # The log kept no picture or screen to compare.
    if one == other or one is None or other is None:
        return one == other
    if abs(len(one) - len(other)) > 50:
        return False
    start = max(0, Prefix.similarity(one, other) - _MARGIN)
    end = max(0, Postfix.similarity(one, other) - _MARGIN)
    volatile = _FIGURES if _went_wrong(case, first) and _went_wrong(case, second) else _VOLATILE
    parts = [text[start : len(text) - end] for text in (one, other)]
    parts = [part[:_COMPARED] + part[_COMPARED:][-_COMPARED:] for part in parts]
    return volatile.sub("#", parts[0]) == volatile.sub("#", parts[1])


def _is_unseen(case: Case, first: int, second: int) -> bool:
    """Whether the agent got an answer between two calls that the log does not have."""
    one, other = case.calls[first], case.calls[second]
    return one.result is None and case.trajectory.executed and one.message != other.message


def _went_wrong(case: Case, index: int) -> bool:
    return case.steps[index].status == "failed" or case.steps[index].check == "red"


def _is_pointless(case: Case, earlier: int, index: int) -> bool:
    step, pair, operation = case.steps[index], case.pair_of.get(index), case.operations[index]
    if (pair and pair.expected is not None) or operation.waits:
        return False
    if step.effect == "neutral" and (not case.calls[index].result or operation.action == "finish"):
        return False
    if _went_wrong(case, earlier):
        same = not case.is_command(index) or _same_result(case, earlier, index)
        return same and _went_wrong(case, index) and earlier not in case.transient
    if step.effect == "write" and operation.via == "tool" and operation.action is not None:
        return bool(pair) or operation.action != "act" or not _shows_progress(case, earlier, index)
    if step.effect == "write" and pair and fails_task(case, pair):
        return True
    between = (case.operations[other].name for other in range(earlier + 1, index))
    if operation.name in WINDOW_MOVES and not WINDOW_MOVES.isdisjoint(between):
        return False
    return _same_result(case, earlier, index) and not _is_waiting(case, index)


def _shows_progress(case: Case, earlier: int, index: int) -> bool:
    """Whether a look at the screen, between two presses of a key, shows something new each time."""
    if _is_unseen(case, earlier, index):
        return True  # It may have, for all that the log says.
    looks = (i for i in range(earlier + 1, index) if case.operations[i].target is None)
    series = (case.twins[case.fingerprints[i]] for i in looks if case.steps[i].effect == "read")
    return any(twins[1:] and not _same_result(case, twins[0], twins[1]) for twins in series)


def _is_waiting(case: Case, index: int) -> bool:
    result = case.calls[index].result or ""
    if case.steps[index].status == "failed":
        return index in case.transient or case.operations[index].waits
    if case.operations[index].waits or (case.is_command(index) and case.first_job < index):
        return True
    return len(result) < 300 and _IN_PROGRESS.search(result) is not None


def _describe_repeat(case: Case, first: int, again: list[int]) -> Finding:
    calls, index = case.calls, again[0]
    pair, step = case.pair_of.get(index), case.steps[index]
    unprompted = not case.user_spoke_between(first, index)
    severity: Severity = "waste"
    if pair and fails_task(case, pair) and not is_harmless_repeat(case, index):
        severity = "decisive"
    elif not unprompted and step.status != "failed":
        severity = "hint"  # The user may have asked again, or changed something meanwhile.
    elif step.effect == "write" and step.status == "ok" and not _same_result(case, first, index):
        # A command or a switch may do something new each time. A second booking is just that.
        doubles = case.action(calls[index].name) in ("create", "send")
        severity = "waste" if case.alignment or doubles else "hint"
    stuck = len(again) + 1 >= _STUCK and not case.user_spoke_between(first, again[1])
    before = "failed" if _went_wrong(case, first) else case.steps[first].status
    done = {"unknown": "script" if case.is_command(index) else "read"}.get(step.effect, step.effect)
    times = "twice" if len(again) == 1 else f"{len(again) + 1} times"
    refused = "failed and nothing had changed" if case.is_command(index) else "been refused"
    outcome = {"failed": f"though it had {refused}", "empty": "though it had found nothing"}
    return on_call(
        case,
        index,
        "repeated_call",
        severity,
        f"{spell_step(case, index, whole=True)} was called {times}, "
        f"{outcome.get(before, 'with nothing changed in between')}.",
        also=("loop",) if stuck and calls[first].message != calls[index].message else (),
        kind={"failed": "after_error", "empty": "after_empty_result"}.get(before, done),
        evidence=RepeatEvidence(first=first, **error_of(case, index)),
        trail=Trail(calls=again),
    )


def loops(case: Case) -> Iterator[Finding]:
    """A round of calls that comes again with the same results, and no word from the user."""
    require_arguments(case)
    calls = case.calls
    if len(calls) - len(case.twins) < 2:
        return
    start = 0
    while start < len(calls):
        period, end = _cycle_at(case, start)
        if not period:
            start = end
            continue
        names = dict.fromkeys(
            operation.name for operation in case.operations[start : start + period]
        )
        cycle = f"the same {period} calls" if period > 1 else "the same call"
        yield on_call(
            case,
            start + period,
            "loop",
            "waste",
            f"The agent made {cycle} {(end - start) // period} times over, "
            f"with the same results: {spell_list(list(names))}.",
            evidence=RepeatEvidence(first=start, period=period),
            trail=Trail(calls=list(range(start + period, end))),
        )
        start = end


def _cycle_at(case: Case, start: int) -> tuple[int, int]:
    """The period and end of the shortest cycle that begins here, else 0 and where to look next."""
    keys = case.fingerprints
    for period in range(1, _LONGEST_CYCLE + 1):
        end = start + period
        while (
            end < len(keys)
            and keys[end] == keys[end - period]
            and _same_result(case, end - period, end)
        ):
            if case.user_spoke_between(start, end) or _is_needed(case, end):
                break
            end += 1
        if end - start < 2 * period:
            continue
        if any(_is_waiting(case, index) for index in range(start, start + period)):
            # However long it took, a poll whose answer came was no loop.
            answered = end < len(keys) and keys[end] == keys[end - period]
            if (end - start) // period >= _PATIENCE and not answered:
                return period, end
        elif len(set(keys[start : start + period])) > 1:
            return period, end
        # One call made again and again is reported as a repeat, unless it began as a fair retry.
        return 0, max(start + 1, end - period)
    return 0, start + 1


def _is_needed(case: Case, index: int) -> bool:
    return index in case.pair_of and case.pair_of[index].expected is not None


def failing_edits(case: Case) -> Iterator[Finding]:
    """Edits of one file that fail time after time, in whatever words, with none that works."""
    runs: dict[str, list[int]] = {}
    ended: list[tuple[str, list[int], bool]] = []
    for index, operation in enumerate(case.operations):
        # An editor's command may act on whichever file is open.
        on_open_file = operation.via == "shell" and operation.name == "edit"
        files = ("the open file",) if on_open_file and not operation.changed else operation.changed
        for file in map(posixpath.basename, files):
            if case.steps[index].status == "failed" and (on_open_file or not operation.runs):
                runs.setdefault(file, []).append(index)
            elif case.steps[index].status != "failed" and file in runs:
                ended.append((file, runs.pop(file), True))
    for file, failed, mended in (*ended, *((file, run, False) for file, run in runs.items())):
        if len(failed) >= _STUCK and not case.user_spoke_between(failed[0], failed[-1]):
            error = error_of(case, failed[0])
            yield on_call(
                case,
                failed[0],
                "loop",
                "recovered" if mended else "waste",
                f"{len(failed)} edits of {show(file)} in a row failed: {show(error['error'], 100)}",
                kind="failing_edit",
                evidence=RepeatEvidence(first=failed[0], file=file, **error),
                trail=Trail(calls=failed),
            )


def reworded_searches(case: Case) -> Iterator[Finding]:
    """One question, put to one tool in other words again and again, that brings nothing new."""
    searches: dict[str, list[tuple[int, str]]] = {}
    for index, step in enumerate(case.steps if len(case.steps) > _STUCK else ()):
        if step.effect == "read" and step.status in ("ok", "empty") and not case.is_command(index):
            query = " ".join(v for _, v in case.leaves[index] if _is_phrase(v))
            if query and case.twins[case.fingerprints[index]][0] == index:
                searches.setdefault(case.calls[index].name, []).append((index, query[:300].lower()))
    for name, asked in searches.items():
        seen, idle = set[str](), []
        for number, (index, query) in enumerate(asked if len(asked) > _STUCK else ()):
            words = set(_WORD.findall((case.calls[index].result or "")[: _COMPARED * 5]))
            recent = asked[max(0, number - _LONGEST_CYCLE) : number]
            again = any(
                fuzz.token_set_ratio(query, other) >= _SAME_QUESTION
                and not case.user_spoke_between(earlier, index)
                for earlier, other in recent
            )
            if again and len(words - seen) <= _NEW * len(words):
                idle.append(index)
            seen |= words
        if len(idle) >= _STUCK:
            yield on_call(
                case,
                idle[0],
                "loop",
                "waste",
                f"{name} was asked the same in other words {len(idle)} times, for nothing new.",
                kind="reworded_search",
                evidence=RepeatEvidence(first=asked[0][0]),
                trail=Trail(calls=idle),
            )


def _is_phrase(value: object) -> bool:
    return isinstance(value, str) and " " in value and any(map(str.isalpha, value))

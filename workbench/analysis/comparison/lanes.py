"""Two trajectories of one task, call by call."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import Literal

from classifiers.findings import Difference, Pair
from classifiers.matching.alignment import align_calls
from classifiers.records import Call, Record, Trajectory
from classifiers.text.values import show
from workbench.review.lookup import load_raw
from workbench.store.filters import Filter
from workbench.store.selection import Snapshot
from workbench.store.stored import Stored

Relation = Literal["same", "moved", "differs", "other_tool", "left_only", "right_only"]
_MOST_WEIGHED = 20


class LaneRow(Record, frozen=True):
    """A call of either trajectory, beside its counterpart if it has one."""

    relation: Relation
    """`moved`: the same call, at another point in the order."""
    left: int | None
    """Index into the left trajectory's calls."""
    right: int | None
    """Index into the right one's."""
    differences: tuple[Difference, ...]
    """Where the arguments differ; `expected` is the left value and `used` the right one."""


class Lanes(Record, frozen=True):
    """Two trajectories, aligned."""

    rows: tuple[LaneRow, ...]
    """Every call of both, once."""
    divergence: int | None
    """The first row in which they part; None if their calls are the same."""
    write_divergence: int | None
    """The first row in which what they changed differs, if that is a later one."""
    sentence: str
    """How they part. It quotes the log, so it is untrusted text."""


def lanes_of(left: Stored, right: Stored) -> Lanes:
    """Align the right trajectory's calls with the left one's."""
    calls = left.trajectory.calls, right.trajectory.calls
    rows = _rows(align_calls(calls[1], calls[0]))
    apart = [index for index, row in enumerate(rows) if row.relation != "same"]
    if not apart:
        opening = "Both make the same calls" if rows else "Neither makes a call"
        return Lanes(rows, None, None, f"{opening}, so any difference is in what was said.")
    sentence = f"They part {_describe(rows[apart[0]], *calls)}."
    # Two ways of looking things up part early and harmlessly; the writes are what decide a task.
    write = next((index for index in apart if _writes_differ(rows[index], left, right)), None)
    if write is None or write == apart[0]:
        return Lanes(rows, apart[0], None, sentence)
    later = f"Their writes first differ {_describe(rows[write], *calls)}."
    return Lanes(rows, apart[0], write, f"{sentence} {later}")


def _writes_differ(row: LaneRow, left: Stored, right: Stored) -> bool:
    sides = ((left.diagnosis.steps, row.left), (right.diagnosis.steps, row.right))
    steps = [steps[call] for steps, call in sides if call is not None and call < len(steps)]
    return row.relation != "moved" and any(
        step.effect == "write" and step.status != "failed" for step in steps
    )


def said_before(trajectory: Trajectory, call: int | None) -> list[int]:
    """The user's and agent's messages since the previous call; with None, since the last call."""
    calls, messages = trajectory.calls, trajectory.messages
    index = len(calls) if call is None else call
    start = calls[index - 1].message + 1 if index else 0
    end = len(messages) if call is None else min(calls[call].message + 1, len(messages))
    return [
        at
        for at in range(start, end)
        if messages[at].role in ("user", "assistant") and messages[at].content.strip()
    ]


def _rows(pairs: Sequence[Pair]) -> tuple[LaneRow, ...]:
    paired = [(p.expected, p.call) for p in pairs if p.expected is not None and p.call is not None]
    lefts, rights = sorted(left for left, _ in paired), sorted(right for _, right in paired)
    in_step = set(zip(lefts, rights, strict=True))

    rows: list[LaneRow] = []
    for alone, stretch in groupby(pairs, key=lambda pair: None in (pair.expected, pair.call)):
        if alone:
            rows += _side_by_side(list(stretch))
            continue
        for pair in stretch:
            unmoved: Relation = "same" if (pair.expected, pair.call) in in_step else "moved"
            relation = "differs" if pair.differences else unmoved
            rows.append(LaneRow(relation, pair.expected, pair.call, pair.differences))
    return tuple(rows)


def _side_by_side(unpaired: Sequence[Pair]) -> list[LaneRow]:
    """What each side did instead, between the same two shared calls."""
    lefts = [pair.expected for pair in unpaired if pair.expected is not None]
    rights = [pair.call for pair in unpaired if pair.call is not None]
    return [
        LaneRow(
            "right_only" if left is None else "left_only" if right is None else "other_tool",
            left,
            right,
            (),
        )
        for left, right in zip_longest(lefts, rights)
    ]


def _describe(row: LaneRow, left: Sequence[Call], right: Sequence[Call]) -> str:
    ours = "" if row.left is None else show(left[row.left].name)
    theirs = "" if row.right is None else show(right[row.right].name)
    if row.relation == "differs" and row.differences:
        found = row.differences[0]
        before = "left out" if found.change == "added" else show(found.expected)
        after = "left out" if found.change == "omitted" else show(found.used)
        return f"at {ours}, where {found.path} is {before} on the left and {after} on the right"
    return {
        "left_only": f"where the left calls {ours} and the right does not",
        "right_only": f"where the right calls {theirs} and the left does not",
        "other_tool": f"where the left calls {ours} and the right calls {theirs}",
        "moved": f"at {ours}, which they call at different points",
    }.get(row.relation, f"at {ours}")


def closest_pass(snapshot: Snapshot, stored: Stored) -> Stored | None:
    """The passing attempt at the same task, in any run, with the fewest calls that differ."""
    log = stored.trajectory
    if log.task_derived:
        return None
    attempts = snapshot.select(Filter(tasks=(log.task_id,), outcome="pass", raw=True))
    query = f"""
        SELECT trajectory_id FROM trajectories WHERE suite = ? AND trajectory_id <> ?
        ORDER BY abs(call_count - ?), position LIMIT {_MOST_WEIGHED}
    """
    rows = attempts.rows(query, [log.suite, stored.id, len(log.calls)])

    def distance(other: Stored) -> int:
        pairs = align_calls(log.calls, other.trajectory.calls)
        return sum(pair.relation != "equal" for pair in pairs)

    return min(load_raw(snapshot, (row[0] for row in rows)), key=distance, default=None)

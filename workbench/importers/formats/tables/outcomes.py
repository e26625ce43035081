"""Find the column that says whether an attempt passed, or say why that is unclear."""

import re
from itertools import combinations
from typing import Any, NamedTuple

from classifiers.text.literals import as_text
from classifiers.text.words import name_words
from workbench.importers.base.fields import NAMES, squash
from workbench.importers.base.shapes import Json, listed
from workbench.importers.base.values import as_number, as_outcome, is_missing, outcome_of, plain
from workbench.importers.formats.tables.columns import EACH, Columns, lookup
from workbench.importers.formats.tables.mapping import NONE, flag

_NAMES = (*NAMES["success"], *NAMES["reward"])
# Words that leave a name meaning the same: `is_solved`, `judge_score`.
_QUALIFIERS = frozenset(
    "is was has task final overall total episode eval evaluation judge grader verifier human llm"
    " auto official flag value".split()
)
# A name with one of these is about a part of the attempt, about many attempts, or about the task.
_ELSEWHERE = re.compile(
    r"(?:^| )(?:num|n|count|avg|mean|average|max|min|rate|threshold|weights?|format|tools?|steps?"
    r"|calls?|parse[d]?|api|http|difficulty|confidence|config|settings|args|params|expected|gold"
    r"|reference|truth|target|ms|time|seconds|tokens|id|name|model|type|prompt|to|index)(?: |$)"
)
_VAGUE = ("label", "ok", "result", "status", "judgement", "judgment", "evaluation", "eval")
_GRADING = re.compile(r"(?:pass|fail|(?:in)?correct|(?:un)?(?:re)?solved|wrong)(?:ed|ure)?")
_SUGGESTIVE = re.compile(
    r"complet|achiev|accept|valid|good|judg|eval|label|result|check|match|verif|goal|right|fix|^ok"
)
_MECHANICS = re.compile(r"trunc|cache|stream|error|time|retr|think|reason|enabl|^use|^has")
_SUMS = frozenset({"max", "avg", "mean", "average", "rate"})
_MOST_WORDS = 8


class Weighing(NamedTuple):
    """The columns of the outcome, by field, and what stands against taking them."""

    columns: dict[str, str]
    doubt: str = ""


def weigh(free: Columns, rows: list[Json], *, native: bool) -> Weighing:
    """Take the columns that are most plainly named as an outcome, if they agree.

    In the `native` format any other key is a filter, so there a name must say more.
    """
    filled = {name: kept for name, values in free.items() if (kept := _present(values))}
    if not native:
        for name in (name for name in free if squash(name).endswith(("rewards", "scores"))):
            lasts = [v[-1] for v in free[name] if isinstance(v, list) and v and _present(v[-1:])]
            filled |= {name: lasts} if lasts else {}
    ranks = {name: rank for name in filled if (rank := _rank(name, filled, rows)) is not None}
    for rank in (0, 1, 2):
        names = sorted((name for name in ranks if ranks[name] == rank), key=_preference)
        flags = [name for name in names if _is_flag(name, filled, rank, native=native)]
        scores = [name for name in names if not rank and _is_score(name, filled[name])]
        if flags or scores:
            return _agreed(flags, scores, rows, native=native)
        unread = (_unreadable(name, filled[name], rank, native=native) for name in names)
        if not rank and (doubt := next(filter(None, unread), "")):
            return Weighing({}, doubt)
    doubts = (_unreadable(name, filled[name], ranks.get(name, 3), native=native) for name in filled)
    return Weighing({}, next(filter(None, doubts), ""))


def outcome_in(value: Any, passing: tuple[str, ...]) -> bool | None:
    """Whether a value is among the words that pass, or reaches the lowest score that does."""
    if is_missing(value):
        return None
    lowest = as_number(passing[0]) if len(passing) == 1 else None
    if lowest is not None and (number := as_number(value)) is not None:
        return number >= lowest
    return plain(as_text(value)) in map(plain, passing)


def off_scale(column: str, value: Any) -> str:
    """The doubt about a score that is past 1, where 1 may be the worst."""
    return (
        f"`{column}` looks like the outcome, but reaches {as_text(value)[:20]}; give the lowest"
        f" score that passes, as in {flag('outcome', column)} {flag('pass', as_text(value)[:20])},"
        f" or {flag('outcome', NONE)}"
    )


def _present(values: list[Any]) -> list[Any]:
    return [v for v in values if not isinstance(v, dict | list) and not is_missing(v)]


def _rank(column: str, filled: Columns, rows: list[Json]) -> int | None:
    """0 for an outcome's name, 1 for a name with such a word in it, 2 for a vague name."""
    holder, _, key = column.rpartition(".")
    if _ELSEWHERE.search(" ".join(name_words(column.removeprefix("model")))):
        return None
    if EACH in column and any(len(listed(lookup(r, column.partition(EACH)[0]))) > 1 for r in rows):
        return None
    words = name_words(key)
    core = "".join(word for word in words if word not in _QUALIFIERS)
    if {core, squash(key)} & set(_NAMES) or (
        not core and squash(holder.rpartition(".")[2]) in _NAMES
    ):
        return 0
    if set(words) & set(_NAMES) or squash(holder.rpartition(".")[2]).removesuffix("s") in _NAMES:
        return 1
    graded = all(isinstance(v, str) and _GRADING.fullmatch(plain(v)) for v in filled[column])
    return 2 if graded or core in _VAGUE or squash(key) in _VAGUE else None


def _preference(column: str) -> tuple[int, int]:
    key = squash(column.rpartition(".")[2])
    return column.count("."), _NAMES.index(key) if key in _NAMES else len(_NAMES)


def _is_flag(column: str, filled: Columns, rank: int, *, native: bool) -> bool:
    values, key = filled[column], squash(column.rpartition(".")[2])
    if column == "success" or (squash(column) == "success" and not native):
        return True  # Reading reports its bad values.
    if any(as_outcome(value) is None for value in values):
        return False
    if all(not isinstance(value, bool) and as_number(value) is not None for value in values):
        beside = (column.removesuffix(column.rpartition(".")[2]) + n for n in ("failed", "total"))
        if (key in NAMES["reward"] and not rank) or any(name in filled for name in beside):
            return False  # A score, or a count of tests.
    if rank < 2 or any(_GRADING.fullmatch(plain(as_text(value))) for value in values):
        return True
    # A status of `success` or `error` says that the run ended, and not that it was right.
    return not native and key != "status" and "." not in column


def _is_score(column: str, values: list[Any]) -> bool:
    if squash(column) == "reward":
        return True
    numbers = [None if isinstance(value, bool) else as_number(value) for value in values]
    is_named = squash(column.rpartition(".")[2]) not in NAMES["success"]
    is_share = any(number not in (0, 1) for number in numbers)
    return (is_named or is_share) and all(number is not None and number <= 1 for number in numbers)


def _agreed(flags: list[str], scores: list[str], rows: list[Json], *, native: bool) -> Weighing:
    said = {name: [as_outcome(lookup(row, name)) for row in rows] for name in flags}
    for name in scores:
        numbers = [as_number(lookup(row, name)) for row in rows]
        # Partial credit is another measure than the pass or fail, or the total, beside it.
        is_part = bool(flags or scores[0] == "reward") and not set(numbers) <= {0, 1, None}
        if name not in said and (not is_part or name == [*flags, *scores][0]):
            said[name] = list(map(outcome_of, numbers))
    if native and said.keys() & {"success", "reward"}:
        filters = ("metadata.", "scores.", *["reward"] * ("success" in said))
        said = {name: found for name, found in said.items() if not name.startswith(filters)}
    columns = {
        field: next((name for name in names if name in said), names[0])
        for field, names in (
            ("success", [name for name in flags if name in said]),
            ("reward", scores),
        )
        if names
    }
    for one, other in combinations(said, 2):
        if count := sum(
            {a, b} == {True, False} for a, b in zip(said[one], said[other], strict=True)
        ):
            return Weighing(
                columns,
                f"`{one}` and `{other}` both look like the outcome, and disagree on {count:,} of"
                f" {len(rows):,} records; choose with {flag('outcome', one)}"
                f" or {flag('outcome', other)}",
            )
    return Weighing(columns)


def _unreadable(column: str, values: list[Any], rank: int, *, native: bool) -> str:
    """The doubt that a column raises, if it looks like an outcome and could not be taken as one."""
    key, words = squash(column.rpartition(".")[2]), sorted(set(map(as_text, values)))
    numbers = [
        number for v in values if not isinstance(v, bool) and (number := as_number(v)) is not None
    ]
    is_named = rank == 0 or (rank == 1 and not native)
    if is_named and len(numbers) == len(values) and max(numbers) > 1:
        return off_scale(column, max(values, key=lambda value: as_number(value) or 0))
    is_worded = not numbers and len(words) <= _MOST_WORDS and max(map(len, words)) <= 30
    outcomes = set(map(as_outcome, values))
    if (
        is_worded
        and None in outcomes
        and (
            is_named
            or (
                rank == 2
                and len(words) > 1
                and (key != "status" or any(_GRADING.fullmatch(plain(w)) for w in words))
                and (not native or outcomes != {None})
            )
        )
    ):
        best = next((word for word in words if as_outcome(word)), "WORD")
        return (
            f"`{column}` looks like the outcome, and holds {', '.join(map(repr, words))}; say which"
            f" pass, as in {flag('outcome', column)} {flag('pass', best)},"
            f" or {flag('outcome', NONE)}"
        )
    # The best or the mean of an attempt's rewards may be all that there is.
    parts = set(name_words(column.rpartition(".")[2]))
    is_summed = not native and len(words) > 1 and bool(parts & set(_NAMES)) and bool(parts & _SUMS)
    in_list = EACH in column and key in (*NAMES["reward"], "won", "passed")
    in_list = in_list or key in ("rewards", "scores")
    # A lone yes or no beside a conversation, under a name in any language.
    is_bare = not native and isinstance(values[0], bool) and not _MECHANICS.search(key)
    is_own = not _ELSEWHERE.search(" ".join(name_words(column)))
    suggests = rank < 3 or (is_own and (is_bare or _SUGGESTIVE.search(key)))
    varies = outcomes == {True, False} and EACH not in column and key != "status"
    if (suggests and varies) or (in_list and len(words) > 1) or (is_named and numbers) or is_summed:
        return (
            f"no outcome was found, but `{column}` may be one; say so with"
            f" {flag('outcome', column)}, or {flag('outcome', NONE)}"
        )
    return ""

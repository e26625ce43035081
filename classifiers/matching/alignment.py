"""Pair calls with a reference's calls, one to one and at least cost."""

from collections.abc import Callable, Iterable, Sequence

from classifiers.findings import Difference, Pair
from classifiers.records import Call, ExpectedCall, Policy
from classifiers.text.assignment import FORBIDDEN, assign
from classifiers.text.values import differences, fingerprint

Compare = Callable[[Call, ExpectedCall], list[Difference]]

# One more identical pair outweighs any saving among the pairs that differ.
_NOT_EQUAL = 1000.0
_PLACE = 1e-9


def align_calls(first: Sequence[Call], second: Sequence[Call]) -> tuple[Pair, ...]:
    """Align two trajectories' calls. `Pair.call` indexes `first` and `Pair.expected` `second`."""
    expected = [ExpectedCall(call.name, call.arguments) for call in second]
    pairs = pair_same_tools(
        first,
        expected,
        range(len(first)),
        range(len(second)),
        lambda call, other: differences(call.arguments, other.arguments, Policy()),
    )
    made, wanted = unpaired(pairs, range(len(first)), range(len(second)))
    pairs += [Pair("extra", call=index) for index in made]
    pairs += [Pair("missing", expected=index) for index in wanted]
    return in_reading_order(pairs)


def pair_same_tools(
    calls: Sequence[Call],
    expected: Sequence[ExpectedCall],
    made: Iterable[int],
    wanted: Iterable[int],
    compare: Compare,
    handicap: Callable[[int], float] = lambda _: 0.0,
) -> list[Pair]:
    """The best pairs among calls `made` and expected calls `wanted` that name the same tool.

    `handicap`, below 1, breaks ties against a call, such as one that was refused.
    """
    groups: dict[str, tuple[list[int], list[int]]] = {}
    for index in wanted:
        groups.setdefault(expected[index].name, ([], []))[1].append(index)
    for index in made:
        if calls[index].name in groups:
            groups[calls[index].name][0].append(index)
    pairs: list[Pair] = []
    for rows, columns in groups.values():
        # Calls that are the same to the letter belong together in some best assignment.
        if len(rows) * len(columns) > 1:
            pairs += (identical := _identical(calls, expected, sorted(rows, key=handicap), columns))
            rows, columns = unpaired(identical, rows, columns)
            if rows and columns:
                # A right call made again is a repeat, and no wrong try at another needed one.
                right = [calls[pair.call].arguments for pair in identical if pair.call is not None]
                rows = [row for row in rows if calls[row].arguments not in right]
        if rows and columns:
            pairs += _cheapest(calls, expected, rows, columns, compare, handicap)
    return pairs


def pair_stand_ins(
    made: Sequence[int], wanted: Sequence[int], fit: Callable[[int, int], float | None]
) -> list[Pair]:
    """Pair leftover calls with leftover expected calls. `fit` is None where one cannot stand in."""

    def cost(row: int, column: int) -> float:
        score = fit(made[row], wanted[column])
        return FORBIDDEN if score is None else -score + (row - column) ** 2 * _PLACE

    chosen = assign(len(made), len(wanted), cost)
    return [Pair("stand_in", made[row], wanted[column]) for row, column in chosen]


def unpaired(
    pairs: Sequence[Pair], made: Iterable[int], wanted: Iterable[int]
) -> tuple[list[int], list[int]]:
    """The calls and the expected calls that no pair holds."""
    calls, expected = {pair.call for pair in pairs}, {pair.expected for pair in pairs}
    return [i for i in made if i not in calls], [i for i in wanted if i not in expected]


def in_reading_order(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
    """Sort by call, with each missing call just ahead of the reference's next one that was made."""
    place: dict[int | None, float] = {}
    following = float("inf")
    for pair in sorted(pairs, key=lambda pair: -(pair.expected or 0)):
        if pair.expected is not None:
            following = following if pair.call is None else pair.call - 0.5
            place[pair.expected] = following

    def key(pair: Pair) -> tuple[float, int]:
        return (place[pair.expected] if pair.call is None else pair.call), pair.expected or 0

    return tuple(sorted(pairs, key=key))


def _identical(
    calls: Sequence[Call], expected: Sequence[ExpectedCall], rows: list[int], columns: list[int]
) -> list[Pair]:
    waiting: dict[tuple[str, bytes], list[int]] = {}
    for index in reversed(columns):
        waiting.setdefault(fingerprint("", expected[index].arguments), []).append(index)
    return [
        Pair("equal", index, twins.pop())
        for index in rows
        if (twins := waiting.get(fingerprint("", calls[index].arguments)))
    ]


def _cheapest(
    calls: Sequence[Call],
    expected: Sequence[ExpectedCall],
    rows: list[int],
    columns: list[int],
    compare: Compare,
    handicap: Callable[[int], float],
) -> list[Pair]:
    compared: dict[tuple[int, int], list[Difference]] = {}

    def cost(row: int, column: int) -> float:
        found = compared[row, column] = compare(calls[rows[row]], expected[columns[column]])
        distance = sum(0.5 if difference.change == "type" else 1 for difference in found)
        # Squaring keeps equal calls in their order, and pairs the earliest of several.
        place = (row - column) ** 2 * _PLACE
        return (_NOT_EQUAL + distance if found else 0) + handicap(rows[row]) + place

    return [
        Pair("differs" if compared[r, c] else "equal", rows[r], columns[c], tuple(compared[r, c]))
        for r, c in assign(len(rows), len(columns), cost)
    ]

"""Schema constraints that the values a tool accepted bear out, and its refusals call for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from classifiers.text.identifiers import EMAIL, identifier_type

ACCEPTS = 0.99
"""The share of successful values that a constraint must accept, on tasks that it has not seen."""

_FEWEST_TASKS = 10
_MOST_CHOICES = 12
_MOST_SHAPES = 2
_LONGEST = 64
_RUN = re.compile(r"([A-Za-z0-9]+)")
_QUOTED = re.compile(r"""['"`]([^'"`\n]{1,64})['"`]""")
_CLASSES = {"0-9": str.isdigit, "A-Z": str.isupper, "a-z": str.islower}


class GivenValue(NamedTuple):
    """One value of an argument, and how often one task's calls gave it."""

    value: str
    task: str
    calls: int


class Constraint(NamedTuple):
    """A schema keyword with its value."""

    keyword: str
    value: Any

    def accepts(self, text: str) -> bool:
        """Whether a value would pass."""
        if self.keyword == "enum":
            return text in self.value
        pattern = EMAIL if self.keyword == "format" else re.compile(self.value)
        return pattern.fullmatch(text) is not None


def constraint_for(
    name: str, accepted: Sequence[GivenValue], errors: Sequence[str]
) -> Constraint | None:
    """The tightest constraint that each task's values meet when it is drawn from the others'."""
    if len({one.task for one in accepted}) < _FEWEST_TASKS:
        return None
    values = sorted({one.value for one in accepted})
    if max(map(len, values)) > _LONGEST:
        return None
    if all(map(EMAIL.fullmatch, values)):
        return Constraint("format", "email")
    listed = _listed_in(errors, values)
    is_data = any(identifier_type(name, one) or one[:1].isdigit() for one in values)
    few = len({*values, *listed}) <= _MOST_CHOICES or listed
    if few and not is_data and (listed or values[1:]) and _holds(accepted, str, listed):
        return Constraint("enum", sorted({*values, *listed}))
    shapes = defaultdict(list)
    for value in values:
        shapes[_skeleton(value)].append(value)
    if len(shapes) > _MOST_SHAPES or not all(any(map(str.isdigit, one)) for one in values):
        return None
    if not _holds(accepted, _skeleton, ()):
        return None
    exact = _holds(accepted, lambda one: re.sub("[A-Za-z0-9]", "x", one), ())
    return Constraint("pattern", f"^(?:{'|'.join(_pattern(v, exact) for v in shapes.values())})$")


def _holds(
    accepted: Sequence[GivenValue], trait: Callable[[str], str], known: Sequence[str]
) -> bool:
    """Whether nearly every value has a trait that is known, or that another task's value has."""
    tasks, calls = defaultdict(set), Counter[str]()
    for one in accepted:
        tasks[trait(one.value)].add(one.task)
        calls[trait(one.value)] += one.calls
    lone = [key for key, seen in tasks.items() if len(seen) == 1 and key not in known]
    return sum(calls[key] for key in lone) <= (1 - ACCEPTS) * calls.total()


def _listed_in(errors: Sequence[str], values: Sequence[str]) -> list[str]:
    """The choices that an error spells out, as most of the accepted values among them show."""
    for error, _ in Counter(errors).most_common(3):
        quoted = _QUOTED.findall(error.partition(":")[2])
        if quoted[1:] and 2 * len(set(quoted) & set(values)) > len(values):
            return quoted
    return []


def _skeleton(value: str) -> str:
    return _RUN.sub("x", value)


def _pattern(values: Sequence[str], exact: bool) -> str:
    """For values of one skeleton: each run's classes of characters, and its length if fixed."""
    parts = []
    for place, column in enumerate(zip(*map(_RUN.split, values), strict=True)):
        if place % 2 == 0:
            parts.append(re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", column[0]))
            continue
        signs = "".join(column)
        classes = "".join(name for name, has in _CLASSES.items() if any(map(has, signs)))
        lengths = set(map(len, column))
        parts.append(
            f"[{classes}]" + (f"{{{min(lengths)}}}" if exact and len(lengths) == 1 else "+")
        )
    return "".join(parts)

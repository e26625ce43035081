"""Compile and evaluate a rule's condition, with Google's CEL runtime."""

import re
from functools import lru_cache
from typing import Any

BUILT_IN = ("args", "result", "said", "metadata", "before")
"""What every condition may name."""

_LONGEST = 4000
# The runtime bounds loops but not sizes, and each `map` can multiply the size of every item.
_MOST_GROWTH = 20_000
_STRING = re.compile(r"""r?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
_FIELDS = re.compile(r"""(?<![\w.])([A-Za-z_]\w*)((?:\.[A-Za-z_]\w*\b(?!\s*\()|\[\d+\])*)""")
_PLACE = re.compile(r"<input>:(\d+):(\d+): (.*)")
_STATUS = re.compile(r"^[A-Z_]+: | \[[A-Z_]+\]$")


class BadExpression(ValueError):
    """A condition that cannot be compiled. The message gives the place and the cause."""


class Unevaluated(Exception):
    """A condition that gave no answer for these values. The message gives the cause."""


class TooCostly(Unevaluated):
    """One that was cut off."""


class RuleCondition:
    """A compiled condition.

    Attributes:
        names: The variables that it uses.
        fields: What it reads of them, such as `booking.cabin`, in the order of the text.
    """

    def __init__(self, text: str, givens: tuple[str, ...]) -> None:
        from cel_expr_python import cel
        from cel_expr_python.ext import ext_math, ext_strings

        known, bare = (*BUILT_IN, *givens), _STRING.sub('""', text)
        maps = bare.count(".map(")
        joins = bare.count("+") + 30 * len(re.findall(r"\.(?:replace|join|format)\(", bare))
        if len(text) > _LONGEST or (maps and (1 + joins / maps) ** maps > _MOST_GROWTH):
            raise BadExpression("it is too long, or could build values that are too large")
        environment = cel.NewEnv(
            variables=dict.fromkeys(known, cel.Type.DYN),
            extensions=[ext_strings.ExtStrings(), ext_math.ExtMath()],
        )
        try:
            self._program = environment.compile(text)
        except RuntimeError as error:
            raise BadExpression(_explain(str(error), known)) from None
        if self._program.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            raise BadExpression("it must come out true or false")
        self._error = cel.Type.ERROR
        used = [found for found in _FIELDS.finditer(bare) if found[1] in known]
        self.names = frozenset(found[1] for found in used)
        self.fields = tuple(dict.fromkeys(found[0] for found in used))

    def holds(self, values: dict[str, Any]) -> bool:
        """Whether it is true of these values."""
        try:
            answer = self._program.eval(data=values)
            value = answer.value()
        except Exception as error:  # The runtime, and its conversion of values, raise many kinds.
            if "budget" in str(error):
                raise TooCostly("it was cut off after 10,000 steps") from None
            raise Unevaluated(_STATUS.sub("", str(error))[:160]) from None
        if answer.type() == self._error:
            cause = _STATUS.sub("", str(value)).replace(
                "Key not found in map :", "there is no field"
            )
            raise Unevaluated(cause[:160])
        if not isinstance(value, bool):
            raise Unevaluated("it came out neither true nor false")
        return value


@lru_cache(maxsize=256)
def compiled(text: str, givens: tuple[str, ...] = ()) -> RuleCondition:
    """A condition over the built-in names and these. Raises `BadExpression`."""
    return RuleCondition(text, givens)


def value_of(field: str, values: dict[str, Any]) -> Any:
    """What one of a condition's `fields` holds; None if it is absent."""
    value: Any = values
    for key, position in re.findall(r"(\w+)(?!\w*\])|\[(\d+)\]", field):
        if key:
            value = value.get(key) if isinstance(value, dict) else None
        else:
            value = (
                value[int(position)] if isinstance(value, list) and value[int(position) :] else None
            )
    return value


def _explain(message: str, known: tuple[str, ...]) -> str:
    found = _PLACE.search(message)
    if not found:
        return _STATUS.sub("", message.splitlines()[0])
    line, column, cause = found.groups()
    if name := re.match(r"undeclared reference to '(\w+)", cause):
        cause = f"`{name[1]}` is not known; a condition may name {', '.join(known)}"
    return f"at {'' if line == '1' else f'line {line}, '}column {column}, {cause[:200]}"

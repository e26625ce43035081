"""Put a cluster into words, claiming only what holds for nearly all of its members."""

from collections import Counter
from collections.abc import Iterable, Mapping
from string import Formatter

from classifiers.taxonomy import Mode
from workbench.analysis.clusters.phrases import CAUSES
from workbench.analysis.clusters.signatures import GRADED, READ, Signature
from workbench.wording import percent, shorten

NO_CAUSE = "No root cause"

_NEARLY_ALL = 0.9
_LONGEST_FIELD = 70
_LISTED = 3
_FEWEST_NAMED = 3
_DETAILS = {"made_up": "Made-up values look like", "suspect": "Deviation", "other": "Kind"}


class ClusterWords:
    """The words for one cluster, given how often each of its signatures occurs."""

    def __init__(self, counts: Mapping[Signature, int], modes: Mapping[str, Mode]) -> None:
        self._cause = next(iter(counts)).cause
        self._size = sum(counts.values())
        self._values: dict[str, Counter[str]] = {field: Counter() for field in Signature._fields}
        for signature, count in sorted(counts.items()):
            for field, value in signature._asdict().items():
                self._values[field][mode_label(value, modes) if field == "mode" else value] += count

    def name(self, typical: str = "") -> str:
        """What went wrong. `typical` is a detail that stands for those of all members."""
        if self._cause == READ:
            return (typical or self._values["detail"].most_common(1)[0][0]).rstrip(".")
        values = self._shared() | {"typical": shorten(typical, 2 * _LONGEST_FIELD)}
        whose = f" (by review: {values['owner']})" if values["owner"] else ""
        return _fill(CAUSES[self._cause].names, values) + whose

    def fix(self, lookup: str | None = None) -> str:
        """What to try. `lookup` is a tool that passes call and these failures do not."""
        if self._cause == READ and (
            fixes := [f for f, _ in self._values["note"].most_common() if f]
        ):
            return fixes[0]
        return _fill(CAUSES[self._cause].fixes, self._shared() | {"lookup": lookup or ""})

    def facts(self) -> list[str]:
        """The commonest modes, tools, arguments and details, each with its share."""
        detail = _DETAILS.get(self._cause, "Error" if CAUSES[self._cause].by_error else "Needed")
        if self._cause.startswith(GRADED):
            detail = "The grader says"
        if self._cause == READ:
            detail = "Readers say"
        fields = [("tool", "Tool"), ("argument", "Argument"), ("detail", detail)]
        if self._cause == "made_up" and not any(map(str.isalpha, "".join(self._values["detail"]))):
            fields.pop()  # A shape such as "#" tells a reader nothing.
        if len(self._values["mode"]) > 1:
            fields.insert(0, ("mode", "Shows as"))
        if self._cause.endswith("/offset"):
            fields.append(("key", "Off by"))
        return [f"{title}: {listed}" for field, title in fields if (listed := self._list(field))]

    def _shared(self) -> dict[str, str]:
        shared = {field: self._dominant(field) for field in self._values}
        if " or " in shared["tool"] and " or " in shared["argument"]:
            shared["argument"] = ""
        return shared | {"label": shared["mode"]}

    def _dominant(self, field: str) -> str:
        """The one value, or for names the two, that nearly all members have; else nothing."""
        (first, size), *rest = self._values[field].most_common(2)
        if size >= _NEARLY_ALL * self._size:
            return shorten(first, _LONGEST_FIELD * (2 if field == "note" else 1))
        second, more = rest[0]
        pair = field in ("tool", "argument") and first and second and more >= _FEWEST_NAMED
        if not pair or size + more < _NEARLY_ALL * self._size:
            return ""
        # A namespace that both share is said once.
        namespace = first[: first.rfind(".") + 1] if field == "tool" else ""
        both = (first, second.removeprefix(namespace))
        # Bare words, as in "to or body", would read as part of the sentence.
        quoted = (f"“{name}”" if field == "argument" and name.isalpha() else name for name in both)
        return shorten(" or ".join(quoted), 2 * _LONGEST_FIELD)

    def _list(self, field: str) -> str:
        values = [(value, n) for value, n in self._values[field].most_common() if value]
        shown = [
            f"{shorten(value, _LONGEST_FIELD)} ({percent(n / self._size)})"
            for value, n in values[:_LISTED]
        ]
        more = f" and {len(values) - _LISTED:,} more" if len(values) > _LISTED else ""
        return ", ".join(shown) + more


def mode_label(mode: str, modes: Mapping[str, Mode]) -> str:
    """A mode's plain name, or its id if its detector is gone."""
    return modes[mode].label if mode in modes else mode


def variant_label(signature: Signature, modes: Mapping[str, Mode]) -> str:
    """One signature in a line."""
    keyed = signature.cause.endswith(("/offset", "rule_violation"))
    key = signature.key if keyed else ""
    parts = (signature.tool, signature.argument, key, shorten(signature.detail, _LONGEST_FIELD))
    if signature.cause.startswith(GRADED) and not signature.detail:
        return "No message from the grader"
    return " · ".join(filter(None, parts)) or mode_label(signature.mode, modes) or _clue(signature)


def _clue(signature: Signature) -> str:
    return f"{NO_CAUSE}; {signature.key}" if signature.key else NO_CAUSE


def _fill(templates: Iterable[str], values: Mapping[str, str]) -> str:
    """The first template whose fields all have a value, or else the last."""
    for template in templates:
        if all(values[field] for _, field, _, _ in Formatter().parse(template) if field):
            break
    return template.format_map(values)

"""Put a cluster into words, claiming only what holds for nearly all of its members."""

from collections import Counter
from collections.abc import Iterable, Mapping
from string import Formatter

from classifiers.taxonomy import Mode
from workbench.analysis.clusters.phrases import CAUSES
from workbench.analysis.clusters.signatures import Signature

_NEARLY_ALL = 0.9
_LONGEST_FIELD = 70
_LISTED = 3
_FACTS = (
    ("mode", "Shows as"),
    ("tool", "Tool"),
    ("argument", "Argument"),
)
_DETAILS = {"made_up": "Made-up values look like", "suspect": "Deviation", "other": "Kind"}


class Wording:
    """The words for one cluster, given how often each of its signatures occurs."""

    def __init__(self, counts: Mapping[Signature, int], modes: Mapping[str, Mode]) -> None:
        self._cause = next(iter(counts)).cause
        self._size = sum(counts.values())
        self._values: dict[str, Counter[str]] = {field: Counter() for field in Signature._fields}
        for signature, count in sorted(counts.items()):
            for field, value in signature._asdict().items():
                self._values[field][mode_label(value, modes) if field == "mode" else value] += count

    def name(self) -> str:
        """What went wrong."""
        return _fill(CAUSES[self._cause].names, self._shared())

    def fix(self, lookup: str | None = None) -> str:
        """What to try. `lookup` is a tool that passes call and these failures do not."""
        return _fill(CAUSES[self._cause].fixes, self._shared() | {"lookup": lookup or ""})

    def facts(self) -> list[str]:
        """The commonest modes, tools, arguments and details, each with its share."""
        detail = _DETAILS.get(self._cause, "Error" if CAUSES[self._cause].by_error else "Needed")
        fields = [*_FACTS, ("detail", detail)]
        if self._cause.endswith("/offset"):
            fields.append(("key", "Off by"))
        return [f"{title}: {listed}" for field, title in fields if (listed := self._list(field))]

    def _shared(self) -> dict[str, str]:
        shared = {field: self._dominant(field) for field in self._values}
        return shared | {"label": shared["mode"]}

    def _dominant(self, field: str) -> str:
        """The one value, or for names the two, that nearly all members have; else nothing."""
        for count in (1, 2) if field in ("tool", "argument") else (1,):
            top = self._values[field].most_common(count)
            if (
                all(value for value, _ in top)
                and sum(n for _, n in top) >= _NEARLY_ALL * self._size
            ):
                return " or ".join(_shorten(value) for value, _ in top)
        return ""

    def _list(self, field: str) -> str:
        values = [(value, n) for value, n in self._values[field].most_common() if value]
        shown = [f"{_shorten(value)} ({_share(n, self._size)})" for value, n in values[:_LISTED]]
        more = f" and {len(values) - _LISTED:,} more" if len(values) > _LISTED else ""
        return ", ".join(shown) + more


def mode_label(mode: str, modes: Mapping[str, Mode]) -> str:
    """A mode's plain name, or its id if its detector is gone."""
    return modes[mode].label if mode in modes else mode


def variant_label(signature: Signature, modes: Mapping[str, Mode]) -> str:
    """One signature in a line."""
    offset = signature.key if signature.cause.endswith("/offset") else ""
    parts = (signature.tool, signature.argument, offset, _shorten(signature.detail))
    return " · ".join(filter(None, (mode_label(signature.mode, modes), *parts))) or "No root cause"


def _fill(templates: Iterable[str], values: Mapping[str, str]) -> str:
    """The first template whose fields all have a value, or else the last."""
    for template in templates:
        if all(values[field] for _, field, _, _ in Formatter().parse(template) if field):
            break
    return template.format_map(values)


def _share(count: int, size: int) -> str:
    return "all" if count == size else f"{min(max(count / size, 0.01), 0.99):.0%}"


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_FIELD else text[: _LONGEST_FIELD - 1] + "…"

"""A sequence that is worked out when it is first read."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

Item = TypeVar("Item")


class Deferred(Sequence[Item]):
    """Reads and compares like the tuple of what `load` gives. Unread, it costs nothing."""

    def __init__(self, load: Callable[[], Sequence[Item]]) -> None:
        self._load = load

    @cached_property
    def _items(self) -> tuple[Item, ...]:
        return tuple(self._load())

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __eq__(self, other: object) -> bool:
        return self._items == (other._items if isinstance(other, Deferred) else other)

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        return repr(self._items)

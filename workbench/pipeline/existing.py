"""Reading the keys of stored trajectories."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

DERIVED_ID = "^task-[0-9a-f]{12}$"


def is_derived(task_id: str) -> bool:
    """Whether a task's id is one that an import made from the request. Format 1 has no flag."""
    return re.match(DERIVED_ID, task_id) is not None


def tuples_of(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """A table's rows."""
    return zip(*(column.to_pylist() for column in table.columns), strict=True)

"""Recognising a conversation that has gone on since its file was last imported."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from classifiers.records import Trajectory
from workbench.pipeline.existing import Existing, tuples_of
from workbench.pipeline.staging import read_staged
from workbench.store.ids import key_of
from workbench.store.shards import decode_trajectory, read_table
from workbench.store.transaction import Transaction

_Task = tuple[str, str]


def outgrown(
    draft: Transaction, absent: Mapping[str, Existing], places: Mapping[Path, pa.Table]
) -> set[str]:
    """Which of the stored trajectories that their files no longer hold begin a new record."""
    if not absent:
        return set()
    beginnings: dict[_Task, dict[tuple[int, int], dict[str, str]]] = defaultdict(dict)
    for key, log in _load(draft, absent):
        length = (len(log.messages), len(log.calls))
        by_length = beginnings[absent[key].source, absent[key].task_id]
        by_length.setdefault(length, {})[_beginning(log, *length)] = key
    found = set()
    for task, log in _candidates(places, beginnings):
        for length, keys in beginnings[task].items():
            if _goes_on(log, length, keys):
                found.add(keys[_beginning(log, *length)])
    return found


def _goes_on(log: Trajectory, length: tuple[int, int], beginnings: Mapping[str, str]) -> bool:
    longer = len(log.messages) > length[0] or len(log.calls) > length[1]
    return longer and _beginning(log, *length) in beginnings


def _beginning(log: Trajectory, messages: int, calls: int) -> str:
    # Results are left out: the last call's may have come only after the earlier import.
    said = [(message.role, message.content) for message in log.messages[:messages]]
    return key_of(log.trial, said, [(call.name, call.arguments) for call in log.calls[:calls]])


def _load(draft: Transaction, wanted: Mapping[str, Existing]) -> Iterator[tuple[str, Trajectory]]:
    names = {old.shard for old in wanted.values()}
    ids = pa.array(list(wanted))
    for shard in draft.base.shards:
        if shard.name in names:
            table = read_table(draft.files, shard, "records", ["trajectory_id", "body"])
            rows = tuples_of(table.filter(pc.is_in(table["trajectory_id"], ids)))
            yield from ((key, decode_trajectory(body)) for key, body in rows)


def _candidates(
    places: Mapping[Path, pa.Table], tasks: Mapping[_Task, object]
) -> Iterator[tuple[_Task, Trajectory]]:
    for staged, table in places.items():
        rows = tuples_of(table.select(["row", "source", "task_id"]))
        wanted = [(row, (source, task)) for row, source, task in rows if (source, task) in tasks]
        bodies = read_staged(staged, ["body"])["body"] if wanted else []
        yield from ((task, decode_trajectory(bodies[row].as_py())) for row, task in wanted)

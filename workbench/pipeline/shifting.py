"""Keeping reviews on their steps when a new reading of a trajectory numbers the steps otherwise."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pyarrow.compute as pc

from classifiers.findings import Finding
from workbench.pipeline.identity import outline_of
from workbench.pipeline.ledger import Filed, bodies
from workbench.store.aliases import Move, remarked_on
from workbench.store.ids import finding_ids
from workbench.store.transaction import Transaction

_FINDING = ["mode", "severity", "call", "tool", "path", "kind", "expected_call"]


def moves_of(draft: Transaction, revised: Iterable[tuple[Filed, Filed]]) -> list[Move]:
    """What some revisions, each after its stored record, mean for what the database holds."""
    changed = {old: new for old, new in revised if old.content != new.content or old.id != new.id}
    remarked = remarked_on(draft.folder) if changed else set()
    changed = {old: new for old, new in changed.items() if old.id in remarked or old.id != new.id}
    logs = dict(bodies({*changed, *changed.values()}))
    moves = []
    for old, new in changed.items():
        before, now = outline_of(logs[old]), outline_of(logs[new])
        calls, messages = _places(before.calls, now.calls), _places(before.messages, now.messages)
        # Messages that only make calls have no text to tell them apart.
        messages |= {
            logs[old].calls[was].message: logs[new].calls[place].message
            for was, place in calls.items()
        }
        calls, messages = ({a: b for a, b in each.items() if a != b} for each in (calls, messages))
        if calls or messages or old.id != new.id:
            findings = _findings(draft, old, new.id, calls)
            moves.append(Move(old.id, new.id, new.task_id, new.content, findings, messages, calls))
    return moves


def _places(old: Sequence[int], new: Sequence[int]) -> dict[int, int]:
    """The new index of each item that is still there. Equal items keep their order."""
    places = defaultdict(list)
    for index, item in reversed(list(enumerate(new))):
        places[item].append(index)
    return {index: places[item].pop() for index, item in enumerate(old) if places[item]}


def _findings(draft: Transaction, old: Filed, key: str, calls: dict[int, int]) -> dict[str, str]:
    """The id that each of a stored trajectory's findings would now have."""
    shard = next(shard for shard in draft.shards if shard.file("records") == old.file.name)
    table = draft.read(shard, "findings", ["trajectory_id", "finding_id", *_FINDING])
    table = table.filter(pc.equal(table["trajectory_id"], old.id))
    shifted = [
        Finding(summary="", **row | {"call": calls.get(row["call"], row["call"])})
        for row in table.select(_FINDING).to_pylist()
    ]
    return dict(zip(table["finding_id"].to_pylist(), finding_ids(key, shifted), strict=True))

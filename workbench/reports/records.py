"""Exports as JSON: diagnoses in one array, or the trajectories themselves in the native format."""

from typing import IO, Any

import msgspec

from workbench.importers.formats.chats.native import EXPORTED_RUN, to_native
from workbench.jsonlines import to_json
from workbench.reports.items import Exported, Items

_encode = msgspec.json.Encoder().encode


def write_json(items: Items, file: IO[bytes]) -> None:
    """Write an array of what `analyze --jsonl` prints, with the reviews beside it."""
    separator = b"\n"
    file.write(b"[")
    for item in items:
        record = to_json(item.stored) | {
            "cluster_name": item.cluster_name,
            "reviews": _reviews(item),
        }
        file.write(separator + _encode(record))
        separator = b",\n"
    file.write(b"\n]\n")


def write_native(items: Items, file: IO[bytes]) -> None:
    """Write JSON Lines that import again as the same trajectories, in as many runs."""
    several = len(items.selection.rows("SELECT DISTINCT run FROM trajectories")) > 1
    for item in items:
        run = {EXPORTED_RUN: item.stored.run} if several else {}
        reviews = {"reviews": _reviews(item)} if item.entries else {}
        file.write(_encode(to_native(item.stored.logged) | run | reviews) + b"\n")


def _reviews(item: Exported) -> list[dict[str, Any]]:
    names = {"finding": "finding_id", "missed": "finding_id", "tag": "tag"}
    return [
        msgspec.to_builtins(entry.remark)
        | ({names[entry.kind]: entry.key} if entry.kind in names else {})
        | {"updated": entry.updated}
        for entry in item.entries
    ]

"""Exports as JSON: diagnoses in one array, or the trajectories themselves in the native format."""

from typing import IO, Any

import msgspec

from workbench.importers.native import to_native
from workbench.jsonlines import to_json
from workbench.reports.items import Item, Items
from workbench.store.selection import Selection
from workbench.wording import shorten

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
    """Write JSON Lines that import again as the same trajectories."""
    for item in items:
        reviews = {"reviews": _reviews(item)} if item.entries else {}
        file.write(_encode(to_native(item.stored.trajectory) | reviews) + b"\n")


def merging_warning(selection: Selection) -> str | None:
    """Name the runs that one native file cannot keep apart, since an import splits it by model."""
    groups = selection.rows("SELECT list(DISTINCT run) FROM trajectories GROUP BY model")
    merging = sorted({run for (runs,) in groups if len(runs) > 1 for run in runs})
    if not merging:
        return None
    advice = "In JSONL, runs of one model import again as one run. To keep them apart, export each"
    return f"{advice} alone: {shorten(', '.join(merging), 300)}."


def _reviews(item: Item) -> list[dict[str, Any]]:
    names = {"finding": "finding_id", "missed": "finding_id", "tag": "tag"}
    return [
        msgspec.to_builtins(entry.remark)
        | ({names[entry.kind]: entry.key} if entry.kind in names else {})
        | {"updated": entry.updated}
        for entry in item.entries
    ]

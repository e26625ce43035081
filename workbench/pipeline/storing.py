"""Turning the staged records that found a place into shards."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import pyarrow as pa

from classifiers.records import Record
from workbench.pipeline.existing import Existing
from workbench.pipeline.staging import catalogues_beside, read_staged
from workbench.store.manifest import UNDIAGNOSED, Shard
from workbench.store.shards import RECORDS, trim, write_records
from workbench.store.transaction import Transaction


class StoreJob(Record, frozen=True):
    """One staged file to store."""

    staged: Path
    """The file."""
    places: pa.Table
    """The rows to keep, with their ids, runs, trials and positions."""


def store_staged(job: StoreJob) -> Shard:
    """Write the records and catalogues of a new shard, beside the staged file."""
    staged = read_staged(job.staged, ["content", "record", "catalogue", "body"])
    if len(job.places) < len(staged):
        staged = staged.take(job.places["row"])
    columns = {name: table[name] for table in (job.places, staged) for name in table.column_names}
    columns["learned"] = pa.nulls(len(staged), pa.string())
    records = pa.table([columns[name] for name in RECORDS.names], schema=RECORDS)
    catalogues = read_staged(catalogues_beside(job.staged))
    return write_records(job.staged.parent, records, catalogues, UNDIAGNOSED)


def drop(draft: Transaction, existing: Mapping[str, Existing], ids: Collection[str]) -> None:
    """Take trajectories out of a draft, by copying their shards without them."""
    by_shard = defaultdict(list)
    for key in ids:
        by_shard[existing[key].shard].append(key)
    remainders = [
        trim(draft.files, draft.staging, shard, by_shard[shard.name])
        if shard.name in by_shard
        else shard
        for shard in draft.shards
    ]
    draft.shards = [shard for shard in remainders if shard]

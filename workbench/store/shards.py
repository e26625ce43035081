"""Reading and writing the Parquet files of a shard.

`records` and `catalogues` are what was imported, and their layout is the stored format. A shard's
other files are derived from these two.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from classifiers.findings import Diagnosis
from classifiers.records import Catalogue, Trajectory
from workbench.store.durable import replacing
from workbench.store.ids import finding_ids, key_of
from workbench.store.manifest import UNDIAGNOSED, Shard
from workbench.store.parquet import read_file, read_rows
from workbench.store.stored import Stored

RECORDS = pa.schema(
    [
        ("trajectory_id", pa.string()),
        ("run_id", pa.string()),
        ("position", pa.int64()),
        ("trial", pa.int64()),  # In its run; `body` keeps the logged one.
        ("suite", pa.string()),
        ("task_id", pa.string()),
        ("source", pa.string()),
        ("content", pa.string()),  # Hash of the conversation.
        ("record", pa.string()),  # Hash of `body` and `catalogue`.
        ("catalogue", pa.string()),
        ("body", pa.string()),  # The Trajectory as JSON, without its catalogue.
        ("learned", pa.string()),  # Learned Evidence as JSON; in format 1, a Reference.
    ]
)
CATALOGUES = pa.schema([("key", pa.string()), ("catalogue", pa.string())])

# Opening one trajectory reads its whole row group, so the groups of whole records are small.
_GROUP = 256
_READ_BY_ROW = ("records", "catalogues", "diagnoses")
_PROSE = ("body", "diagnosis", "text", "learned")

decode_trajectory = msgspec.json.Decoder(Trajectory).decode
decode_diagnosis = msgspec.json.Decoder(Diagnosis).decode


def write_table(folder: Path, shard: Shard, name: str, table: pa.Table) -> None:
    """Write one of a shard's files. The commit that takes it in makes it durable."""
    short = [field.name for field in table.schema if field.name not in _PROSE]
    with replacing(folder / shard.file(name), durable=False) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="lz4" if name == "texts" else "zstd",  # Every search reads all texts.
            row_group_size=_GROUP if name in _READ_BY_ROW else None,
            use_dictionary=short,
            write_statistics=name not in _READ_BY_ROW and short,
        )


def read_table(folder: Path, shard: Shard, name: str, columns: list[str] | None = None) -> pa.Table:
    """Read one of a shard's files."""
    return read_file(folder / shard.file(name), columns)


def write_records(
    folder: Path, records: pa.Table, catalogues: pa.Table, unreferenced: bool = True
) -> Shard:
    """Write a new shard's own two files. Its derived files are still to be made."""
    identity = [records[name].to_pylist() for name in RECORDS.names if name != "body"]
    rows = dict(Counter(records["run_id"].to_pylist()))
    size = pc.sum(pc.binary_length(records["body"])).as_py()
    shard = Shard(key_of(identity), rows, UNDIAGNOSED, (), unreferenced=unreferenced, bytes=size)
    keys = catalogues["key"].combine_chunks()
    used = pc.index_in(pc.drop_null(pc.unique(records["catalogue"])), keys)
    write_table(folder, shard, "records", records)
    write_table(folder, shard, "catalogues", catalogues.take(used))
    return shard


def rewrite(target: Path, shards: Sequence[Shard], read: Callable[[Shard, str], pa.Table]) -> Shard:
    """Write one shard with the rows that `read` gives of some, which share their analysis."""

    def joined(name: str) -> pa.Table:
        holding = (shard for shard in shards if shard.survey or name != "attempts")
        return pa.concat_tables(read(shard, name) for shard in holding)

    unreferenced = any(shard.unreferenced for shard in shards)
    evidence, surveys = [shard.evidence for shard in shards], [shard.survey for shard in shards]
    written = msgspec.structs.replace(
        write_records(target, joined("records"), joined("catalogues"), unreferenced),
        analysis=shards[0].analysis,
        tables=tuple(name for name in shards[0].tables if all(name in s.tables for s in shards)),
        evidence=key_of(evidence) if any(evidence) else "",
        survey=key_of(surveys) if any(surveys) else "",
    )
    for name in (*written.tables, *(["attempts"] if written.survey else [])):
        write_table(target, written, name, joined(name))
    return written


class Catalogues:
    """The catalogues of a shard, each decoded when first needed and then shared."""

    def __init__(self, table: pa.Table) -> None:
        self._texts = table["catalogue"]
        self._rows = {key: row for row, key in enumerate(table["key"].to_pylist())}
        self._decoded: dict[str, Catalogue] = {}

    def get(self, key: str | None) -> Catalogue | None:
        """The catalogue with that key, or None for no key."""
        if key is None:
            return None
        if key not in self._decoded:
            text = self._texts[self._rows[key]].as_py()
            self._decoded[key] = msgspec.json.decode(text, type=Catalogue)
        return self._decoded[key]


def trajectory_of(row: Mapping[str, Any], catalogues: Catalogues) -> Trajectory:
    """Put a trajectory together from its row of `records`."""
    logged, catalogue = decode_trajectory(row["body"]), catalogues.get(row["catalogue"])
    return msgspec.structs.replace(logged, trial=row["trial"], catalogue=catalogue)


def stored_of(
    row: Mapping[str, Any], run: str, trajectory: Trajectory, diagnosis: Diagnosis
) -> Stored:
    """Join a row of `records` to its trajectory and diagnosis.

    A reference from other attempts is put where its alignment looks for one.
    """
    if diagnosis.alignment and diagnosis.support and (borrowed := diagnosis.support.reference):
        match = diagnosis.alignment.match
        trajectory = msgspec.structs.replace(trajectory, references=(borrowed,), match=match)
    ids = finding_ids(row["trajectory_id"], diagnosis.findings)
    place = (row["run_id"], row["position"], row["source"], row["content"])
    return Stored(row["trajectory_id"], run, trajectory, diagnosis, ids, *place)


def rows_of(table: pa.Table) -> Iterator[dict[str, Any]]:
    """A table's rows, converted a few at a time."""
    for batch in table.to_batches(_GROUP):
        names, columns = batch.schema.names, [column.to_pylist() for column in batch.columns]
        for values in zip(*columns, strict=True):
            yield dict(zip(names, values, strict=True))


def read_stored(
    folder: Path, shard: Shard, rows: Sequence[int], run_names: Mapping[str, str]
) -> Iterator[Stored]:
    """Stream the trajectories at these rows of a shard, which must be in rising order."""
    catalogues = Catalogues(read_table(folder, shard, "catalogues"))
    records = read_rows(folder / shard.file("records"), rows)
    diagnoses = read_rows(folder / shard.file("diagnoses"), rows)
    for row, found in zip(records, diagnoses, strict=True):
        trajectory, diagnosis = trajectory_of(row, catalogues), decode_diagnosis(found["diagnosis"])
        if unchecked := found.get("not_checked"):
            diagnosis = msgspec.structs.replace(
                diagnosis, not_checked=msgspec.json.decode(unchecked)
            )
        yield stored_of(row, run_names[row["run_id"]], trajectory, diagnosis)

"""Writing down what attempts did, for those that others are to be held against."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from classifiers.attempts import pooling
from classifiers.attempts.pools import PooledAttempt
from classifiers.engine.context import Context
from classifiers.records import Record
from workbench.pipeline.existing import is_derived
from workbench.pipeline.progress import Progress
from workbench.pipeline.workers import Workers, until_embedded
from workbench.store.ids import key_of
from workbench.store.manifest import Shard
from workbench.store.schema import to_json
from workbench.store.shards import Catalogues, decode_trajectory, read_table, rows_of, write_table
from workbench.store.transaction import Transaction

ATTEMPTS = pa.schema(
    [
        ("trajectory_id", pa.string()),
        ("run_id", pa.string()),
        ("suite", pa.string()),
        ("task_id", pa.string()),
        ("put_off", pa.bool_()),  # It has a reference, and no other attempt has needed it yet.
        ("content", pa.string()),  # This and the rest are null where it cannot be pooled.
        ("trial", pa.int64()),  # As logged.
        ("standing", pa.string()),
        ("held", pa.bool_()),
        ("way", pa.string()),
        ("body", pa.string()),  # The PooledAttempt as JSON.
        ("text", pa.string()),  # Its Facts as JSON, which observing takes over.
    ]
)
decode_attempt = msgspec.json.Decoder(PooledAttempt).decode


class SurveyJob(Record, frozen=True):
    """Some trajectories of one shard."""

    shard: Shard
    """The shard, under the survey that is to be written."""
    ids: list[str]
    """The trajectories."""
    referenced: bool
    """Whether those with a reference are surveyed too, and not put off."""
    source: Path
    """The folder that holds its records."""
    target: Path
    """The folder to write to."""
    earlier: Path | None
    """The file of its survey so far."""
    context: Context
    """What effects are inferred with."""


def survey(
    draft: Transaction,
    wanted: Mapping[int, pa.Array],
    context: Context,
    workers: Workers,
    progress: Progress,
    referenced: bool,
) -> None:
    """See that some trajectories, given by their shard's index, are in its table `attempts`."""
    jobs = {}
    for index, ids in wanted.items():
        shard, earlier = draft.shards[index], None
        if shard.survey:
            known = draft.read(shard, "attempts", ["trajectory_id", "put_off"])
            known = known.filter(pc.invert(known["put_off"])) if referenced else known
            ids = ids.filter(pc.invert(pc.is_in(ids, known[0].combine_chunks())))
            earlier = draft.place_of(shard, "attempts") / shard.file("attempts")
        if missing := ids.to_pylist():
            version = key_of(context.version, context.warning, shard.survey, missing, referenced)
            draft.shards[index] = after = msgspec.structs.replace(shard, survey=version)
            folders = draft.place_of(shard, "records"), draft.staging
            jobs[index] = SurveyJob(after, missing, referenced, *folders, earlier, context)
    listed: Sequence[SurveyJob] = list(jobs.values())
    done, total = 0, sum(len(job.ids) for job in listed)
    for index, _ in until_embedded(_survey, listed, context, workers, progress):
        done += len(listed[index].ids)
        progress("Comparing attempts", done, total)


def _survey(job: SurveyJob) -> tuple[None, list[str]]:
    records, ids = read_table(job.source, job.shard, "records"), pa.array(job.ids)
    records = records.filter(pc.is_in(records["trajectory_id"], ids))
    catalogues = Catalogues(read_table(job.source, job.shard, "catalogues"))
    rows, pending = [], set[str]()
    for row in rows_of(records):
        log = decode_trajectory(row["body"])
        entry = {key: row[key] for key in ATTEMPTS.names[:4]}
        entry["put_off"] = bool(log.references) and not job.referenced
        rows.append(entry)
        derived = log.task_derived or is_derived(log.task_id)
        log = msgspec.structs.replace(log, task_derived=derived)
        if entry["put_off"] or not pooling.can_be_pooled(log, job.context):
            continue
        log = msgspec.structs.replace(log, catalogue=catalogues.get(row["catalogue"]))
        found, texts = pooling.survey(log, row["trajectory_id"], row["run_id"], job.context)
        pending.update(texts)
        if found:
            attempt, facts = found
            entry |= {key: getattr(attempt, key) for key in ATTEMPTS.names[5:9]}
            entry |= {"way": attempt.work.way, "body": to_json(attempt), "text": to_json(facts)}
    if not pending:
        earlier = pq.ParquetFile(job.earlier).read() if job.earlier else ATTEMPTS.empty_table()
        kept = earlier.filter(pc.invert(pc.is_in(earlier[0], ids)))
        table = pa.concat_tables([kept, pa.Table.from_pylist(rows, ATTEMPTS)])
        write_table(job.target, job.shard, "attempts", table)
    return None, sorted(pending)

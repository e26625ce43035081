"""Give every failure of a workspace its signatures, once for all filters."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from workbench.analysis.causes.caps import workspace_caps
from workbench.analysis.clusters.naming import mode_label
from workbench.analysis.clusters.signatures import (
    EVIDENCE_KEYS,
    READ,
    Signature,
    Symptom,
    graded_signature,
    signature_of,
)
from workbench.analysis.disk_cache import as_reviewed, table_on_disk
from workbench.store.readings import EXPLAINING
from workbench.store.selection import Selection
from workbench.terms import GRADERS

_BATCH = 50_000
_REMEMBERED = 20_000
_PATHS = [f"$.{key}" for key in (*EVIDENCE_KEYS, "differences[1]")]
_FAILED = "failed AND excluded IS NULL"
_TOUCHED = f"{_FAILED} AND trajectory_id IN (FROM touched)"

# Each finding becomes a text of just what its signature is made from, so that few texts differ.
# Of `used` and `expected` only the sort of value counts, which is the same whatever its digits.
_SYMPTOMS = r"""
    SELECT trajectory_id, is_root, json_array(mode, kind, "also", tool, path, suspect,
        [CASE WHEN contains(part, '\') THEN part ELSE regexp_replace(part, '[0-9]', '1', 'g') END
         FOR part IN parts[:2]] || parts[3:-2],
        CASE WHEN kind = 'offset' THEN parts[-1] END
    )::VARCHAR AS symptom
    FROM (
        SELECT *, json_extract(nullif(evidence, ''), {paths})::VARCHAR[] AS parts FROM findings
        WHERE (severity = 'decisive' OR is_root)
        AND trajectory_id IN (SELECT trajectory_id FROM trajectories WHERE {failed}
                              AND grader_kind IS DISTINCT FROM 'grader_broke')
    ) LEFT JOIN doubted USING (finding_id)
"""
# Without a reference few faults are decisive, and the last lesser one is the best clue there is.
_CLUES = """
    SELECT trajectory_id, true AS is_root, arg_max(mode, finding) AS symptom FROM findings
    WHERE severity = 'waste' AND trajectory_id IN (
        SELECT trajectory_id FROM trajectories WHERE {failed} AND root_mode IS NULL
            AND grader_kind IS NULL)
    GROUP BY 1
"""
# A broken grader comes before any finding: whatever the agent did, it could not have passed.
_BY_GRADER = "grader_kind = 'grader_broke' OR (grader_kind IS NOT NULL AND root_mode IS NULL)"
_GRADED = f"""
    SELECT trajectory_id, true AS is_root,
           json_array(grader_kind, coalesce(grader_message, ''))::VARCHAR AS symptom
    FROM trajectories WHERE {{failed}} AND ({_BY_GRADER})
"""
_FAILURES = """
    SELECT position, trajectory_id, run, coalesce(root, 0) AS root, others,
           outcome IS NOT NULL AS logged,
           CASE WHEN root IN (SELECT unnest($suspect::INTEGER[])) THEN 'task'
                WHEN grader_kind = 'grader_broke' THEN 'environment'
                ELSE coalesce(nullif(root_owner, ''), 'undetermined') END AS owner
    FROM trajectories
    LEFT JOIN (SELECT trajectory_id, signature AS root FROM signed WHERE is_root)
        USING (trajectory_id)
    LEFT JOIN (SELECT trajectory_id, list(signature) AS others FROM signed WHERE NOT is_root
               GROUP BY 1) USING (trajectory_id)
    WHERE {failed} ORDER BY position
"""


def signed_failures(selection: Selection) -> pa.Table:
    """All the failures in a selection's workspace that count in success rates, in import order.

    The columns are `position`, `trajectory_id`, `run`, `owner`, `logged` (it has an outcome),
    `root` and `others`. The last two index `signatures_of` the table: the root cause, and a list
    of the other decisive findings.
    """
    whole = as_reviewed(selection)
    return _detected(whole) if whole.filter.raw else _corrected(whole)


def signatures_of(failures: pa.Table) -> list[Signature]:
    """The distinct signatures of `signed_failures`."""
    return msgspec.json.decode(failures.schema.metadata[b"signatures"], type=list[Signature])


@table_on_disk
def _detected(selection: Selection) -> pa.Table:
    signer = _Signer(selection, [Signature("unexplained")])
    return signer.labelled(signer.failures(_FAILED, {}))


@table_on_disk
def _corrected(selection: Selection) -> pa.Table:
    """Only the trajectories that a review touched are signed again."""
    detected = _detected(selection.narrow(raw=True))
    touched = pa.array(list(selection.snapshot.overlay.corrections), pa.string())
    signer = _Signer(selection, signatures_of(detected))
    changed = signer.failures(_TOUCHED, {"touched": pa.table({"id": touched})})
    changed = signer.with_owners(changed, selection.snapshot.overlay.owned)
    others = detected.filter(pc.invert(pc.is_in(detected["trajectory_id"], touched)))
    failures = signer.with_readings(pa.concat_tables([others, changed]))
    return signer.labelled(failures.sort_by("position"))


class _Signer:
    """Signs findings, and numbers the signatures after those that it starts with."""

    def __init__(self, selection: Selection, known: Sequence[Signature]) -> None:
        self._selection = selection
        self._numbers = {signature: number for number, signature in enumerate(known)}
        self._caps = {(cap.tool, cap.length) for cap in workspace_caps(selection.snapshot)}
        self._suspects = selection.snapshot.suspects
        self._excused = {(one.tool, one.argument, one.deviation) for one in self._suspects}

    def failures(self, failed: str, tables: dict[str, pa.Table]) -> pa.Table:
        """The rows of the failures that meet a condition."""
        tables = tables | {"doubted": self._doubted()}
        symptoms = _SYMPTOMS.format(failed=failed, paths=_PATHS)
        signed = [
            *self._numbered(symptoms, tables, lru_cache(_REMEMBERED)(self._sign)),
            *self._numbered(_CLUES.format(failed=failed), tables, self._sign_clue),
            *self._numbered(_GRADED.format(failed=failed), tables, _sign_graded),
        ]
        suspect = [number for one, number in self._numbers.items() if one.cause == "suspect"]
        tables["signed"] = pa.concat_tables(signed)
        return self._selection.table(_FAILURES.format(failed=failed), {"suspect": suspect}, tables)

    def with_owners(self, failures: pa.Table, owned: Container[str]) -> pa.Table:
        """Set apart the failures that a review has put down to somebody other than the agent."""
        known, roots = list(self._numbers), []
        for row in failures.select(["trajectory_id", "root", "owner"]).to_pylist():
            apart = row["trajectory_id"] in owned and row["owner"] != "agent"
            signature = known[row["root"]]._replace(owner=row["owner"] if apart else "")
            roots.append(self._numbers.setdefault(signature, len(self._numbers)))
        column = failures.schema.get_field_index("root")
        return failures.set_column(column, "root", pa.array(roots, failures["root"].type))

    def with_readings(self, failures: pa.Table) -> pa.Table:
        """Put its reading in the place of whatever else would explain a failure."""
        query = f"SELECT trajectory_id, cause, fix, owner FROM ({EXPLAINING}) ORDER BY 1"
        read = self._selection.table(query)
        roots = [
            self._numbers.setdefault(Signature(READ, detail=cause, note=fix), len(self._numbers))
            for cause, fix in zip(read["cause"].to_pylist(), read["fix"].to_pylist(), strict=True)
        ]
        places = pc.index_in(failures["trajectory_id"], read["trajectory_id"].combine_chunks())
        for name, values in (("root", pa.array(roots, pa.int32())), ("owner", read["owner"])):
            column = pc.coalesce(values.take(places).cast(failures[name].type), failures[name])
            failures = failures.set_column(failures.schema.get_field_index(name), name, column)
        return failures

    def labelled(self, failures: pa.Table) -> pa.Table:
        """The table, carrying the signatures that its numbers stand for."""
        return failures.replace_schema_metadata(
            {"signatures": msgspec.json.encode(list(self._numbers))}
        )

    def _doubted(self) -> pa.Table:
        doubted = self._selection.snapshot.doubted(self._selection.filter.raw)
        columns = [pa.array(list(doubted), pa.string()), pa.array(doubted.values(), pa.int32())]
        return pa.table(columns, names=["finding_id", "suspect"])

    def _numbered(
        self, query: str, tables: dict[str, pa.Table], sign: Callable[[str], Signature]
    ) -> Iterator[pa.Table]:
        for batch in self._selection.batches(query, tables=tables, size=_BATCH):
            symptoms = batch["symptom"].dictionary_encode()
            numbers = [
                self._numbers.setdefault(sign(symptom), len(self._numbers))
                for symptom in symptoms.dictionary.to_pylist()
            ]
            signatures = pa.array(numbers, pa.int32()).take(symptoms.indices)
            yield pa.table(batch.drop_columns("symptom").append_column("signature", signatures))

    def _sign_clue(self, mode: str) -> Signature:
        return Signature("unexplained", mode_label(mode, self._selection.workspace.context.modes))

    def _sign(self, text: str) -> Signature:
        mode, kind, also, tool, path, doubt, parts, second = msgspec.json.decode(text)
        evidence = {
            key: msgspec.json.decode(part)
            for key, part in zip(EVIDENCE_KEYS, parts, strict=False)
            if part is not None
        }
        symptom = Symptom(mode, kind, also or (), tool, path, evidence)
        # Where the first difference may be the reference's fault, the agent's is the next one.
        if second and (tool, path, evidence.get("offset")) in self._excused:
            difference = msgspec.json.decode(second)
            symptom = symptom._replace(kind=None, path=difference["path"], evidence=difference)
        signature = signature_of(symptom, self._caps)
        if doubt is None:
            return signature
        suspect = self._suspects[doubt]
        place = (suspect.tool, suspect.argument, signature.noun, suspect.deviation)
        return Signature("suspect", " ".join(place), signature.mode, *place)


def _sign_graded(text: str) -> Signature:
    kind, message = msgspec.json.decode(text)
    # A grader that said nothing has its kind's label for a summary.
    return graded_signature(kind, "" if message == GRADERS[kind].label else message)

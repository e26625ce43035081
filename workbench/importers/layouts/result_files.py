"""The small files beside a log. Together they are one row, which a mapping reads like any other."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import astuple, replace

from classifiers.records import Trajectory, Usage
from workbench.importers.base.fields import VAGUE_TASK_NAMES, squash
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.shapes import Json
from workbench.importers.base.values import flatten_metadata, scalars
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.chats.labels import read_labels
from workbench.importers.formats.tables.assembling import Assembly
from workbench.importers.formats.tables.guessing import Guess, infer
from workbench.importers.formats.tables.mapping import JOINED, Mapping
from workbench.importers.graders.evidence import of_files, of_text, text_of
from workbench.importers.layouts.claims import Attempt, Route, Tree, small_document

_MOST = 12
_DEPTH = 2
_RESULTS = (
    "meta|metadata|result|report|eval|evaluation|score|reward|grade|outcome|verdict|summary|info"
    "|status|metric"
)
_LOGS = "traj|trajectory|trajectorie|log|message|conversation|transcript|trace|output|rollout"
_KIND = rf"(?:{_RESULTS}|{_LOGS})s?"
_KINDS = re.compile(rf"^(?:{_KIND}(?:$|[-_.](?!\d+$)))+|(?:[-_.]{_KIND})+$", re.I)
_TELLING = re.compile(_RESULTS, re.I)
_CHECKED = re.compile(r"ctrf|junit|pytest|verif|test[-_]?(?:std)?out", re.I)
_CONFIGURATION = re.compile(r"config|settings|args|params|lock", re.I)
_BY_THE_VERIFIER = re.compile(r"\s*(?:❌|(?:task )?verif)", re.I)
_FIELDS = frozenset(
    "task_id model success reward grader ending error usage input_tokens output_tokens cost seconds"
    " started expected_answer".split()
)


def without_kinds(name: str) -> str:
    """A name less the words that only say what kind of file it is: `t1` for `t1_result`."""
    return _KINDS.sub("", name)


def may_tell(file: LogFile) -> bool:
    """Whether a file is of a kind that holds a result."""
    return file.name.endswith(".json") or (
        file.name.endswith(".txt") and bool(_TELLING.search(file.name))
    )


def result_files(tree: Tree, folder: Route, log: LogFile | None) -> tuple[LogFile, ...]:
    """The files of an attempt's folder that may say how it went, the likeliest first."""
    # Deeper in the folder lie the agent's own files too, so there a name has to say it.
    files = [
        f
        for f in islice(tree.under(folder), 500)
        if f != log and len(f.parts) <= len(folder) + _DEPTH
        if _is_checked(f)
        or (may_tell(f) and (f.parts[:-1] == folder or _TELLING.search("/".join(f.parts[-2:]))))
    ]
    files.sort(key=lambda file: (len(file.parts), not _TELLING.search(file.name)))
    return tuple(file for file in files[:_MOST] if _is_checked(file) or file.size <= MEGABYTE)


def is_summary(file: LogFile) -> bool:
    """Whether a file above the attempts only describes or sums up their run."""
    return file.name in ("meta.json", "metadata.json", "summary.json", "config.json", "args.json")


def row_of(files: Sequence[LogFile]) -> Json:
    """What some files hold, each under the kind of file that it is, as in `meta.success`."""
    row: Json = {}
    for file in (file for file in files if not _is_checked(file)):
        # The rest of its name may be its task's, and no two attempts would have that column.
        name = file.stem.replace(without_kinds(file.stem), "").strip("-_.") or "result"
        name = file.stem if name in row or _CONFIGURATION.search(file.stem) else name
        if not file.name.endswith(".json"):
            row.setdefault("reward", text_of(file).strip()[:100])
        elif document := small_document(file):
            row.setdefault(name, document)
    return row


def infer_results(rows: list[Json], given: Mapping) -> Guess:
    """The mapping of the files beside some logs."""
    mapping, doubt = infer(rows, given, labels_only=True)
    columns = {field: column for field, column in mapping.columns.items() if field in _FIELDS}
    if (
        "task_id" not in given.columns
        and squash(columns.get("task_id", "").rpartition(".")[2]) in VAGUE_TASK_NAMES
    ):
        del columns["task_id"]
    return Guess(replace(mapping, columns=columns), doubt)


def has_result(files: Sequence[LogFile]) -> bool:
    """Whether some files give an outcome or an error, as those of a finished attempt do."""
    mapping, doubt = infer_results([row_of(files)], Mapping({}))
    return bool(doubt or mapping.columns.keys() & {"success", "reward", "error"})


def model_in(files: Sequence[LogFile]) -> str:
    """The model that some files of settings name."""
    row = row_of(files)
    names = Assembly([row], infer_results([row], Mapping({})).mapping).values("model")
    return names[0] if names and isinstance(names[0], str) else ""


def with_results(trajectory: Trajectory, attempt: Attempt) -> Trajectory:
    """The trajectory with what the files say. They come from the harness, so they overrule it."""
    row, mapping = row_of(attempt.beside), attempt.results or Mapping({})
    assembly = Assembly([row], mapping, label=attempt.beside[0].label)
    said = read_labels(assembly.labels())
    outcome = trajectory.outcome if said.get("outcome") is None else said["outcome"]
    error, evidence = said.pop("error", ""), said.pop("grader", None)
    if error and (error in assembly.values("grader") or _BY_THE_VERIFIER.match(error)):
        error, evidence = "", evidence or of_text(error)
    if outcome is False and trajectory.messages:
        evidence = of_files(filter(_is_checked, attempt.beside)) or evidence
    if attempt.renames:
        said.pop("task_id", None)
    spent = zip(astuple(said.pop("usage", Usage())), astuple(trajectory.usage), strict=True)
    used = {name for column in mapping.columns.values() for name in column.split(JOINED)}
    metadata: Json = {}
    for name, document in row.items():
        if isinstance(document, dict) and _TELLING.search(name) and not _CONFIGURATION.search(name):
            own = {key: value for key, value in document.items() if f"{name}.{key}" not in used}
            metadata = flatten_metadata(scalars(own) | scalars(own.get("metadata"))) | metadata
    return replace(
        trajectory,
        **said | {"outcome": outcome, "started": trajectory.started or said.get("started")},
        task_derived=trajectory.task_derived and "task_id" not in said,
        error=error[:2000] or (None if outcome and not trajectory.messages else trajectory.error),
        grader=(outcome is False and trajectory.messages and evidence) or trajectory.grader,
        usage=Usage(*(old if new is None else new for new, old in spent)),
        metadata=metadata | trajectory.metadata,
    )


def _is_checked(file: LogFile) -> bool:
    if file.name.endswith(".json"):
        return "ctrf" in file.name
    return file.name.endswith(".xml") or (
        file.name.endswith((".txt", ".log")) and bool(_CHECKED.search(file.name))
    )

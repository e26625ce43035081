"""Load the files given beside a log: its tools, its references and its outcomes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from classifiers.records import Catalogue, Tool, Trajectory
from classifiers.text.literals import as_text
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import BadRecord, Entry, Note, Task
from workbench.importers.base.options import ImportOptions
from workbench.importers.dialects.tools import read_tools
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import refusing
from workbench.importers.files.logfile import LogFile, fingerprint
from workbench.importers.files.paths import expand
from workbench.importers.files.sampling import take_sample
from workbench.importers.formats.recognition import Found, recognise
from workbench.importers.formats.registry import sniff
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.tables.mapping import Mapping, given_by
from workbench.importers.formats.tables.rows import open_table
from workbench.importers.side_files.joining import Index
from workbench.importers.side_files.tasks import read_tasks

_FIELDS = {
    "outcomes": ("outcome", "reward"),
    "references": (
        *("references", "expected_outputs", "expected_answer", "milestones", "minefields"),
        *("match", "policy", "expected_patch"),
    ),
}
_NEEDS = {
    "outcomes": "a task id with a pass or fail, or a reward",
    "references": "a task id or a request, with expected calls or a patch",
}
_BLANK = Trajectory(())


@dataclass(frozen=True)
class Sidecars:
    """What `--tools`, `--references` and `--outcomes` name."""

    tools: Catalogue | None
    indexes: tuple[Index, ...]
    notes: tuple[Note, ...]
    """What was passed over in them."""


def load_sidecars(options: ImportOptions) -> Sidecars:
    """Read the separate files, once a process. Raises `WorkbenchError` if one is unusable."""
    paths = (options.tools, options.references, options.outcomes)
    state = fingerprint(file for group in paths for file, _ in expand(group))
    return _load(*map(tuple, paths), tuple(options.attributes.items()), state)


def load_catalogue(files: tuple[LogFile, ...]) -> Catalogue:
    """One catalogue of the tools that some files define, or that the logs among them list."""
    return _catalogue(files, fingerprint(files))


def holds_patches(file: LogFile) -> bool:
    """Whether a file is a data set of coding tasks, each with the patch that fixes it."""
    with suppress(WorkbenchError):
        if ".json" in file.name or file.name.endswith(".parquet"):
            table = open_table(take_sample(file))
            row = getattr(next(table.rows(), None), "value", {}) if table else {}
            return {"instance_id", "patch"} <= row.keys() and "model_name_or_path" not in row
    return False


def load_references(files: tuple[LogFile, ...]) -> Index:
    """The references of some data sets that lie with a job."""
    return _references(files, fingerprint(files))


@lru_cache(maxsize=4)
def _references(files: tuple[LogFile, ...], state: str) -> Index:
    tasks = (
        t for file in files for t in _tasks("references", Found(file, False, None), [], Mapping({}))
    )
    return Index("references", files[0].label, tasks)


@lru_cache(maxsize=1)
def _load(
    tools: tuple[str, ...],
    references: tuple[str, ...],
    outcomes: tuple[str, ...],
    settings: tuple[tuple[str, str], ...],
    state: str,
) -> Sidecars:
    notes: list[Note] = []
    found = [f for f in recognise(tools) if f.named or (f.format and f.format.holds == "tools")]
    if tools and not found:
        raise WorkbenchError(f"Found no tool definitions in {', '.join(tools)}.")
    catalogue = load_catalogue(tuple(item.file for item in found)) if found else None
    given = (("references", references), ("outcomes", outcomes))
    indexes = tuple(
        _index(kind, paths, notes, given_by(dict(settings))) for kind, paths in given if paths
    )
    return Sidecars(catalogue, indexes, tuple(notes))


@lru_cache(maxsize=16)
def _catalogue(files: tuple[LogFile, ...], state: str) -> Catalogue:
    tools: dict[str, Tool] = {}
    documents = []
    for file in files:
        with refusing(file):
            defined = list(_tools(file))
        if not defined:
            file.document()  # Names the cause if it is not JSON.
            raise FileError(file.label, "it defines no tools")
        tools |= {repr(tool): tool for tool in defined}
        known = sniff(take_sample(file))
        if known and known.holds == "tools":
            documents.append(file.document())
    written = as_text(documents[0] if len(documents) == 1 else documents)
    return Catalogue.of(tools.values(), supplied=True, written=written)


def _tools(file: LogFile) -> Iterator[Tool]:
    known = sniff(take_sample(file))
    if known is None or known is tables.FORMAT:
        yield from read_tools(file.values())
        return
    seen = set()
    for entry in known.read(file, ImportOptions()):
        if isinstance(entry, BadRecord) and known.holds == "tools":
            # Half a catalogue would make the other half's tools look invented.
            raise FileError(file.label, f"at line {entry.line}, {entry.cause}")
        catalogue = entry.catalogue if isinstance(entry, Trajectory) else entry
        if isinstance(catalogue, Catalogue) and catalogue.key not in seen:
            seen.add(catalogue.key)
            yield from catalogue.tools


def _index(kind: str, paths: tuple[str, ...], notes: list[Note], given: Mapping) -> Index:
    label = ", ".join(LogFile(path).label for path in paths[:3]) + (
        " and others" if paths[3:] else ""
    )
    index = Index(
        kind, label, (t for item in recognise(paths) for t in _tasks(kind, item, notes, given))
    )
    if not index.tasks:
        raise FileError(label, f"it holds no {kind}; each needs {_NEEDS[kind]}")
    return index


def _tasks(kind: str, item: Found, notes: list[Note], given: Mapping) -> Iterator[Task]:
    bad: list[BadRecord] = []
    count = 0
    try:
        for entry in _entries(kind, item, given):
            if isinstance(entry, BadRecord):
                bad.append(entry)
            elif task := task_of(kind, entry):
                count += 1
                yield task
    except FileError as error:
        if item.named:
            raise
        bad.append(BadRecord(error.file, None, error.cause))
    label = item.file.label
    first = f"{f'at line {bad[0].line}, ' if bad[0].line else ''}{bad[0].cause}" if bad else ""
    if item.named and not count:
        raise FileError(label, first or f"it holds no {kind}; each needs {_NEEDS[kind]}")
    if bad and count:
        notes.append(Note(label, f"{len(bad):,} of its records could not be read: {first}."))


def _entries(kind: str, item: Found, given: Mapping) -> Iterator[Entry]:
    with refusing(item.file):
        if item.format is None or item.format is tables.FORMAT:
            yield from read_tasks(item.file, kind, given)
        elif item.format.holds != "tools":
            yield from item.format.read(item.file, ImportOptions())


def task_of(kind: str, entry: Entry) -> Task | None:
    """What an entry says of its task, if that is what was asked for. Any log can serve."""
    if isinstance(entry, Trajectory):
        values = {f: v for f in _FIELDS[kind] if (v := getattr(entry, f)) != getattr(_BLANK, f)}
        request = next((m.content for m in entry.messages if m.role == "user"), "")
        entry = Task(values, entry.task_id, request, entry.trial, entry.model)
    if isinstance(entry, Task) and any(entry.values.get(f) is not None for f in _FIELDS[kind]):
        return entry
    return None

"""The list of a workspace's runs and files. Replacing it is what commits a change."""

from functools import lru_cache
from pathlib import Path

import msgspec

from classifiers.records import Record
from workbench.errors import WorkbenchError
from workbench.store.ids import key_of

FORMAT = 3
MANIFEST = "manifest.json"
FILES = "shards"
UNDIAGNOSED = ""
"""The analysis of a shard in a draft, until its derived files are made."""

_FIRST_TABLES = (
    "trajectories",
    "calls",
    "expected",
    "findings",
    "metadata",
    "measures",
    "diagnoses",
    "texts",
)
"""The derived tables of a shard that lists none, as in format 1."""

_OWN = ("records", "catalogues")


class Attachment(Record, frozen=True):
    """A catalogue, references or outcomes that were given for a run, apart from its logs."""

    kind: str
    """`tools`, `references` or `outcomes`."""
    label: str
    """The files that it was read from, as the user named them."""
    file: str
    """The name of the workspace's own copy of what they said."""
    found: bool = False
    """True for a catalogue that nobody named, and that lay beside the logs."""
    paths: tuple[str, ...] = ()
    """Where the files were, so that a rerun gets them as they then are."""


class Run(Record, frozen=True):
    """A named set of trajectories."""

    id: str
    """Fixed for life."""
    name: str
    """What it is called now."""
    origin: str
    """The name that its files were imported under."""
    family: str
    """Shared by the runs that one set of files was split into; trajectory ids start from it."""
    imported: str
    """When trajectories were last added or updated, in ISO 8601."""
    trajectories: int = 0
    """How many it holds."""
    models: tuple[str, ...] = ()
    """The models that they name."""
    formats: tuple[str, ...] = ()
    """The formats that they were read from."""
    former: tuple[str, ...] = ()
    """The names that it had before, which links may still hold."""
    attachments: tuple[Attachment, ...] = ()
    """What was given beside its logs, oldest first."""
    weight: float = 1.0
    """What its attempts count for in a consensus, by how often it agrees with the other runs."""
    masked: bool = False
    """Whether its live traces are masked. A file's entry in the import log says so for the file."""


class Shard(Record, frozen=True):
    """Some trajectories, in files that are never changed once written."""

    name: str
    """A hash of the content."""
    rows: dict[str, int]
    """The number of trajectories by run id."""
    analysis: str
    """The fingerprint of the detectors, settings and measures behind its derived files."""
    tables: tuple[str, ...] = _FIRST_TABLES
    """Its derived tables."""
    evidence: str = ""
    """A hash of what other attempts contributed to its diagnoses; empty if nothing."""
    survey: str = ""
    """The version of its table `attempts`, which holds what some of them did; empty for none."""
    unreferenced: bool = True
    """False if every trajectory is known to have a reference from its log."""
    bytes: int = 0
    """The size of its records, unpacked; 0 if unknown."""

    @property
    def size(self) -> int:
        """The number of trajectories."""
        return sum(self.rows.values())

    def file(self, table: str) -> str:
        """The name of the file that holds `records`, `catalogues` or a derived table."""
        if table in _OWN:
            return f"{self.name}.{table}.parquet"
        if table == "attempts":
            return f"{self.name}-{self.survey}.{table}.parquet"
        version = key_of(self.analysis, self.evidence) if self.evidence else self.analysis
        return f"{self.name}-{version}.{table}.parquet"

    @property
    def files(self) -> list[str]:
        """The names of all its files."""
        surveyed = ("attempts",) if self.survey else ()
        return [self.file(table) for table in (*_OWN, *self.tables, *surveyed)]


class Manifest(Record, frozen=True):
    """One state of a workspace."""

    format: int
    """The version of the stored format."""
    runs: tuple[Run, ...] = ()
    """In the order of their first import."""
    shards: tuple[Shard, ...] = ()
    """In the order that they were written."""
    log: str | None = None
    """The name of the file that holds the import log."""
    next_position: int = 0
    """The position that the next new trajectory gets."""
    moves: str | None = None
    """The name of the file that holds the latest `Moves`."""
    home: str | None = None
    """The folder whose `workbench.toml` it uses: where it was made, unless that is unknown."""
    pooled: bool = True
    """False if attempts were removed, and those left at their tasks are still to be diagnosed."""
    stamps: tuple[tuple[int, int], ...] = ()
    """When trajectories were first stored: pairs of a position, and the hour since 1970 by whose
    end all before that position had been."""
    right_ways: tuple[str, ...] = ()
    """The attempts that reviewers had marked as the right way when the findings were made."""

    @property
    def files(self) -> set[str]:
        """The names of the files that it needs."""
        names = {name for shard in self.shards for name in shard.files}
        names.update(attached.file for run in self.runs for attached in run.attachments)
        return names | {name for name in (self.log, self.moves) if name}

    def present_name(self, name: str) -> str:
        """What a run that is or was so named is called now. An unknown name stays as it is."""
        if any(run.name == name for run in self.runs):
            return name
        return next((run.name for run in self.runs if name in run.former), name)

    def run(self, name: str) -> Run:
        """The run of that name."""
        for run in self.runs:
            if run.name == name:
                return run
        if (present := self.present_name(name)) != name:
            raise WorkbenchError(f"There is no run named {name!r}. It is now called {present!r}.")
        known = ", ".join(run.name for run in self.runs[:20])
        known += ", ..." if len(self.runs) > 20 else ""
        advice = f"The runs are: {known}." if known else "The workspace is empty."
        raise WorkbenchError(f"There is no run named {name!r}. {advice}")


class _Version(Record, frozen=True):
    format: int


def read_manifest(folder: Path) -> Manifest:
    """The present state of a workspace; an empty one if nothing was ever stored there."""
    try:
        return _decoded(folder, (folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return Manifest(FORMAT)
    except NotADirectoryError:
        raise WorkbenchError(f"{folder} cannot be a workspace: it is not a folder.") from None
    except msgspec.DecodeError as error:
        raise WorkbenchError(
            f"{folder / MANIFEST} is damaged or is not a workspace's manifest: {error}."
        ) from None


@lru_cache(maxsize=1)  # A page asks for it with every link that it draws.
def _decoded(folder: Path, content: bytes) -> Manifest:
    version = msgspec.json.decode(content, type=_Version).format
    if version > FORMAT:
        raise WorkbenchError(
            f"The workspace {folder} has format version {version}, newer than the version "
            f"{FORMAT} that this release reads; upgrade trajectory-workbench to open it."
        )
    return msgspec.json.decode(content, type=Manifest)

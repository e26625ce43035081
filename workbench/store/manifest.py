"""The list of a workspace's runs and files. Replacing it is what commits a change."""

from pathlib import Path

import msgspec

from classifiers.records import Record
from workbench.errors import WorkbenchError

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "shards"
UNDIAGNOSED = ""
"""The analysis of a shard in a draft, until its derived files are made."""

DERIVED = (
    "trajectories",
    "calls",
    "expected",
    "findings",
    "metadata",
    "measures",
    "diagnoses",
    "texts",
)
"""The files that an analysis adds to a shard."""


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


class Shard(Record, frozen=True):
    """Some trajectories, in files that are never changed once written."""

    name: str
    """A hash of the content."""
    rows: dict[str, int]
    """The number of trajectories by run id."""
    analysis: str
    """The fingerprint of the detectors, settings and measures behind its derived files."""

    @property
    def size(self) -> int:
        """The number of trajectories."""
        return sum(self.rows.values())

    def file(self, table: str) -> str:
        """The name of the file that holds `records`, `catalogues` or one of `DERIVED`."""
        version = f"-{self.analysis}" if table in DERIVED else ""
        return f"{self.name}{version}.{table}.parquet"

    @property
    def files(self) -> list[str]:
        """The names of all its files."""
        return [self.file(table) for table in ("records", "catalogues", *DERIVED)]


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

    @property
    def files(self) -> set[str]:
        """The names of the files that it needs."""
        names = {name for shard in self.shards for name in shard.files}
        return names | {self.log} if self.log else names

    def run(self, name: str) -> Run:
        """The run of that name."""
        for run in self.runs:
            if run.name == name:
                return run
        known = ", ".join(run.name for run in self.runs[:20])
        known += ", ..." if len(self.runs) > 20 else ""
        advice = f"The runs are: {known}." if known else "The workspace is empty."
        raise WorkbenchError(f"There is no run named {name!r}. {advice}")


class _Version(Record, frozen=True):
    format: int


def read_manifest(folder: Path) -> Manifest:
    """The present state of a workspace; an empty one if nothing was ever stored there."""
    try:
        content = (folder / MANIFEST).read_bytes()
        _check_version(folder, msgspec.json.decode(content, type=_Version).format)
        return msgspec.json.decode(content, type=Manifest)
    except FileNotFoundError:
        return Manifest(FORMAT)
    except NotADirectoryError:
        raise WorkbenchError(f"{folder} cannot be a workspace: it is not a folder.") from None
    except msgspec.DecodeError as error:
        raise WorkbenchError(
            f"{folder / MANIFEST} is damaged or is not a workspace's manifest: {error}."
        ) from None


def _check_version(folder: Path, version: int) -> None:
    if version > FORMAT:
        raise WorkbenchError(
            f"The workspace {folder} has format version {version}, newer than the version "
            f"{FORMAT} that this release reads; upgrade trajectory-workbench to open it."
        )

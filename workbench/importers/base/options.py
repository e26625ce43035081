"""What the user says about an import, beyond the paths."""

from classifiers.records import Record


class ImportOptions(Record, frozen=True):
    """Choices that apply to every file of one import. Paths are text, so that it pickles."""

    run: str | None = None
    """One name for everything imported; None names each run after its file."""
    format: str | None = None
    """The name of a format; None sniffs each file."""
    tools: tuple[str, ...] = ()
    """Catalogue files, for trajectories whose log lists no tools."""
    references: tuple[str, ...] = ()
    """Files of expected calls, joined on task id or else on the request's text."""
    outcomes: tuple[str, ...] = ()
    """Files of results, joined on task id."""
    mapping: str | None = None
    """A saved mapping, for tables and for JSON with unfamiliar keys."""
    attributes: dict[str, str] = {}  # noqa: RUF012
    """The key, column or attribute that holds a field, such as the `task` or the `outcome`."""
    layouts: bool = True
    """Whether job folders are recognised. If not, every file is read by itself."""
    runs: dict[str, str] = {}  # noqa: RUF012
    """Corrections to the plan: another name for a planned run, or an empty one to leave it out."""
    mask: bool = False
    """Whether text that looks like a secret is replaced before it is stored."""
    importers: tuple[str, ...] = ()
    """The Python files of the user's own importers, once they have been allowed to run."""

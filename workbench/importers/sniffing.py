"""Tell a file's format from its content."""

from workbench.errors import WorkbenchError
from workbench.importers.containers import FileError
from workbench.importers.format import SHAPE_ERRORS, Format, Sample
from workbench.importers.registry import FORMATS


def sniff(sample: Sample) -> Format | None:
    """The first format that recognises a sample."""
    return next((known for known in FORMATS if _recognises(known, sample)), None)


def format_named(name: str) -> Format:
    """The format that `--format` names."""
    for known in FORMATS:
        if known.name == name.lower():
            return known
    names = ", ".join(sorted(known.name for known in FORMATS))
    raise WorkbenchError(f"There is no format {name!r}; the formats are {names}.")


def _recognises(known: Format, sample: Sample) -> bool:
    try:
        return known.sniff(sample)
    except FileError:
        raise
    except (*SHAPE_ERRORS, WorkbenchError):
        return False  # A value of a shape that the format never has.

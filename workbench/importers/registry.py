"""Every format. The first to recognise a file reads it, so wrappers precede what they embed."""

from workbench.importers import native
from workbench.importers.dialects import catalogues
from workbench.importers.format import Format
from workbench.importers.tables import formats as tables

FORMATS: tuple[Format, ...] = (
    catalogues.FORMAT,
    native.FORMAT,
    tables.FORMAT,
)

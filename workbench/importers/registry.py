"""Every format. The first to recognise a file reads it, so wrappers precede what they embed."""

from workbench.importers import native
from workbench.importers.benchmarks import (
    atif,
    bfcl,
    inspect_ai,
    tau,
    tau2,
    toolsandbox,
    toolscan,
    traject,
)
from workbench.importers.dialects import adk, bodies, catalogues, claude_code, message_lists
from workbench.importers.format import Format
from workbench.importers.tables import formats as tables
from workbench.importers.traces import langfuse, langsmith, otel

FORMATS: tuple[Format, ...] = (
    inspect_ai.FORMAT,
    tau2.FORMAT,
    tau.FORMAT,
    bfcl.FORMAT,
    traject.FORMAT,
    traject.TASKS,
    toolscan.FORMAT,
    toolscan.TASKS,
    toolsandbox.FORMAT,
    atif.FORMAT,
    langfuse.FORMAT,
    langsmith.FORMAT,
    otel.FORMAT,
    claude_code.FORMAT,
    adk.FORMAT,
    *bodies.FORMATS,
    catalogues.FORMAT,
    native.FORMAT,
    message_lists.FORMAT,
    tables.FORMAT,
)

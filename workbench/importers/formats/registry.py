"""Every format. The first to recognise a file reads it, so wrappers precede what they embed."""

from workbench.errors import WorkbenchError
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import SHAPE_ERRORS, Format
from workbench.importers.files.sampling import Sample
from workbench.importers.formats import own
from workbench.importers.formats.agents import (
    adk,
    atif,
    claude_code,
    codex,
    gemini_cli,
    group_chats,
    mini_swe_agent,
    openhands,
    smolagents,
    states,
    swe_agent,
)
from workbench.importers.formats.benchmarks import (
    bfcl,
    inspect_ai,
    tau,
    tau2,
    toolsandbox,
    toolscan,
    traject,
)
from workbench.importers.formats.chats import bodies, catalogues, message_lists, native
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.traces import langfuse, langsmith, openai_agents, otel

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
    mini_swe_agent.FORMAT,
    openhands.FORMAT,
    swe_agent.FORMAT,
    langfuse.FORMAT,
    langsmith.FORMAT,
    otel.FORMAT,
    openai_agents.FORMAT,
    claude_code.FORMAT,
    codex.FORMAT,
    gemini_cli.FORMAT,
    smolagents.FORMAT,
    states.AUTOGEN,
    states.LANGGRAPH,
    adk.FORMAT,
    group_chats.FORMAT,
    *bodies.FORMATS,
    catalogues.FORMAT,
    native.FORMAT,
    message_lists.FORMAT,
    tables.FORMAT,
    own.FORMAT,
)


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

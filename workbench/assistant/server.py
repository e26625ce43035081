"""The desk's tools, and its prompt, as an MCP server."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from pathlib import Path
from threading import Lock
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from workbench.analysis.outline import clip
from workbench.assistant.briefing import INSTRUCTIONS, briefing
from workbench.assistant.desk import Desk
from workbench.errors import WorkbenchError
from workbench.masking import mask_text

_ERROR_BYTES = 1_000
# The SDK runs each call in a thread, and the embedding model is not made to be shared.
_ONE_AT_A_TIME = Lock()


def server_for(workspace: Path) -> MCPServer:
    """A server on one workspace."""
    server, desk = (
        MCPServer("workbench", instructions=INSTRUCTIONS, log_level="ERROR"),
        Desk(workspace),
    )
    tools: tuple[Callable[..., str], ...] = (
        desk.problems, desk.search, desk.next_failures, desk.outline, desk.messages, desk.compare,
        desk.tool_report, desk.add_reading,
    )  # fmt: skip
    for tool in tools:
        hints = ToolAnnotations(
            read_only_hint=tool != desk.add_reading, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(
            _in_our_words(tool),
            description=getdoc(tool),
            annotations=hints,
            structured_output=False,
        )

    @server.prompt(title="Explain this run's failures")
    def explain_failures(run: str = "") -> str:
        """Read the failures that nothing explains, record their causes, and sum them up."""
        return briefing(run)

    return server


def _in_our_words(tool: Callable[..., str]) -> Callable[..., str]:
    """The SDK hides the text of any error but its own."""

    @wraps(tool)
    def call(**arguments: Any) -> str:
        try:
            with _ONE_AT_A_TIME:
                return tool(**arguments)
        except (WorkbenchError, OSError) as error:
            raise ToolError(clip(mask_text(str(error)), _ERROR_BYTES)) from error

    return call

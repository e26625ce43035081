"""What was inferred about each tool, and how to overrule it."""

import json

import streamlit as st

from workbench import wording
from workbench.analysis.inferences import ToolEffect, tool_effects
from workbench.config import SETTINGS_FILE, find_settings
from workbench.ui import links, markup, page, session
from workbench.ui.windows import window


def show_effects() -> None:
    """Draw each called tool's effect with its source, and the setting that overrides it."""
    effects = session.cached(tool_effects, session.everything())
    if not effects:
        page.empty("No tool calls", "The imported trajectories call no tool.")
        return
    note = (
        "A task is judged by its successful writes, so a write taken for a read hides failures. "
        "Tools that nothing could be inferred about come first."
    )
    markup.show(markup.styled(note, "muted"))
    numbers = ("Calls", "Failed", "Empty")
    rows = map(_row, window(effects, 0, key="effects", noun="Tools"))
    markup.table(("Tool", "Effect", "How it is known", *numbers, "A failed result"), rows, numbers)
    workspace = session.workspace()
    file = find_settings(workspace.path) or workspace.path / SETTINGS_FILE
    where = markup.code(file if session.is_local() else SETTINGS_FILE)
    markup.show(
        "To overrule any of this, write it in ", where, ". Findings follow at the next page load."
    )
    name = json.dumps(effects[0].tool, ensure_ascii=False)
    st.code(
        f'[effects]\n{name} = "{effects[0].effect}"  # read, write or neutral\n\n'
        '[results]\nfailed = ["^Cannot "]  # regular expressions; also ok and empty',
        language="toml",
    )


def _row(found: ToolEffect) -> list[object]:
    address = links.url("explore", links.NO_FILTER.replace(tools=(found.tool,)))
    return [
        markup.link(markup.code(wording.shorten(found.tool, 60)), address),
        markup.pill(found.effect, found.effect),
        markup.styled(found.reason, "warn" if found.guessed else "muted"),
        f"{found.calls:,}",
        f"{found.failed:,}",
        f"{found.empty:,}",
        markup.styled(wording.shorten(found.error or "", 70), "muted small"),
    ]

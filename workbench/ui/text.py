"""Log text stays text: the escaping for each place that would otherwise interpret it.

`st.text`, `st.code`, `st.json`, data frames and the options of select boxes need none, and
`workbench.ui.markup` escapes for HTML by itself.
"""

import html
import re

from workbench.wording import shorten

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

# Streamlit finds links, icons, emoji codes and arrows after backslashes are resolved, so those
# are broken up with an invisible word joiner.
_FOUND_LATER = re.compile(
    r"(?<=:)(?=[^\s\d])|(?<=:)(?=\d+\w*:)|(?<=@)(?=\w)|(?<=www)(?=\.)"
    r"|(?<=[-<>~])(?=[-=>])",
    re.IGNORECASE,
)
_JOINER = "\u2060"


def markdown(value: object) -> str:
    """Escape for Markdown: `st.markdown`, captions, alerts, labels, tooltips and `st.table`."""
    line = " ".join(str(value).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_LATER.sub(_JOINER, line))


def chart(value: object, limit: int | None = None) -> str:
    """Escape for a Plotly label or hover text, which take some HTML and `%{...}` fields."""
    line = str(value) if limit is None else shorten(str(value), limit)
    return html.escape(line, quote=False).replace("%{", "%&#123;")


_CONTROLS = {
    "--tools": "“Tool definitions” on the Import page",
    "--references": "“Expected calls” on the Import page",
    "--outcomes": "“Outcomes” on the Import page",
    "--run": "“Run name” on the Import page",
    "--format": "“Format” on the Import page",
    "--no-layout": "the switch for job folders on the Import page",
}
_FLAG = re.compile(f"`?({'|'.join(_CONTROLS)})(?![\\w-])`?")


def without_flags(words: str) -> str:
    """Advice for a reader in a browser, with each of the import's flags named by its control."""
    return _FLAG.sub(lambda flag: _CONTROLS[flag[1]], words)

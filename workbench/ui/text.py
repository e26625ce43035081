"""Log text stays text: the escaping for each place that would otherwise interpret it.

`st.text`, `st.code`, `st.json`, data frames and the options of select boxes need none, and
`workbench.ui.markup` escapes for HTML by itself.
"""

import html
import re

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


def shorten(value: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(value[: limit * 4].split())
    return line if len(line) <= limit and len(value) <= limit * 4 else line[: limit - 1] + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in "1 run" and "1,200 runs"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or (noun[:-1] + 'ies' if noun.endswith('ry') else noun + 's')}"


def percent(share: float | None, digits: int = 0) -> str:
    """A share as a percentage that never rounds to none or all; a dash if it is undefined."""
    if share is None or share != share:
        return "–"
    step = 10.0**-digits
    if 0 < share * 100 < step / 2:
        return f"<{step:.{digits}f}%"
    if 100 - step / 2 <= share * 100 < 100:
        return f">{100 - step:.{digits}f}%"
    return f"{share:.{digits}%}"

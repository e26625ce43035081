"""A tool's result laid out for reading: records as a table, other JSON a member a line."""

import json
from typing import Any

from markupsafe import Markup

from workbench.ui import markup
from workbench.ui.trajectory.marking import MAX_TEXT, Traced, prose

_ONE_LINE = 160
_MAX_COLUMNS = 10


def result(content: str, traced: Traced) -> Markup:
    """The result as HTML, with the traced values marked."""
    value = _decoded(content)
    if columns := _columns(value):
        rows = [[prose(_cell(row, name), traced) for name in columns] for row in value]
        return markup.render("table.html", columns=columns, rows=rows, numeric=())
    if isinstance(value, dict):
        content = "\n".join(f"{key}: {_written(item)}" for key, item in value.items())
    elif isinstance(value, list) and all(isinstance(item, dict | list) for item in value):
        content = "\n".join(map(_written, value))
    return markup.block(prose(content, traced), "said")


def _decoded(content: str) -> Any:
    if not _ONE_LINE < len(content) <= MAX_TEXT or content[0] not in "[{":
        return None
    try:
        return json.loads(content) or None
    except (ValueError, RecursionError):
        return None


def _columns(value: Any) -> list[str]:
    """The keys, if the value is a list of flat records that has few of them."""
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        return []
    if any(isinstance(cell, dict | list) for row in value for cell in row.values()):
        return []
    keys = list(dict.fromkeys(key for row in value for key in row))
    return keys if len(keys) <= _MAX_COLUMNS else []


def _cell(row: dict[str, Any], name: str) -> str:
    value = row.get(name, "")
    return value if isinstance(value, str) else _written(value)


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

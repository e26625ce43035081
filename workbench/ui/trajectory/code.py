"""Commands, edits and diffs, drawn as such."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import unified_diff
from typing import Any

from markupsafe import Markup

from classifiers.text.patches import patched_files, replacement_keys
from workbench.ui import markup

_MOST_LINES = 1500
_LONGEST_LINE = 600
_IS_DIFF = re.compile(r"^(?:diff --git |@@ -\d+(?:,\d+)? \+\d+|\*\*\* Begin Patch)", re.M)
_STYLES = {"+": "added", "-": "removed", "@": "hunk", "*": "header"}


def is_diff(content: str) -> bool:
    """Whether a text is, or soon turns into, a unified diff or a patch."""
    return _IS_DIFF.search(content, 0, 2000) is not None


def diff(content: str, beside_file: Callable[[str], object] = lambda name: "") -> Markup:
    """A diff with its lines coloured. `beside_file` gives what to put after a file's name."""
    lines = list(_lines(content))
    drawn = [
        markup.block(markup.join([_cut(line) or " ", beside_file(file) if file else ""], ""), style)
        for line, style, file in lines[:_MOST_LINES]
    ]
    if len(lines) > _MOST_LINES:
        drawn.append(markup.block(f"… and {len(lines) - _MOST_LINES:,} more lines", "header"))
    return markup.block(markup.join(drawn, ""), "diff")


def _lines(content: str) -> Iterator[tuple[str, str, str]]:
    """Each line with its style and, if it heads a file, that file's name."""
    files = patched_files(content)
    for file in files:
        fate = " (new)" * file.is_added_file + " (deleted)" * file.is_removed_file
        yield f"{file.path}{fate}", "header", file.path
        yield from _styled("".join(map(str, file)))
    if not files:  # A lone hunk, or a tool's own kind of patch.
        yield from _styled(content)


def _styled(text: str) -> Iterator[tuple[str, str, str]]:
    return ((line, _STYLES.get(line[:1], ""), "") for line in text.splitlines())


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def as_edit(arguments: Mapping[str, Any]) -> tuple[str, tuple[str, ...]] | None:
    """If the arguments replace one text by another, that as a diff, and the two names."""
    if (keys := replacement_keys(arguments)) is None:
        return None
    sides = (arguments[name].splitlines()[:_MOST_LINES] for name in keys)
    lines = list(unified_diff(next(sides), next(sides), n=3, lineterm=""))[2:]
    return ("\n".join(lines), keys) if lines else None

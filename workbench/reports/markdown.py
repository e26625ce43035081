"""Escaping for Markdown that is pasted into a ticket and also read as it is.

Pages escape all punctuation, which nobody sees. A file is read raw too, so here only what a
renderer would act on is touched.
"""

import re

# Trackers turn these into links, or notify whoever is named, even after a backslash.
_LINKED = r"(?:(?:\b[A-Za-z][\w+.-]{0,20}://|\bwww\.|(?<![\w.+@-])[\w.+-]{0,64}@)[\w./:%?=#+~@-]*\w|#\d+)+"
_ACTIVE = r"[\\`*\[\]<>|~$#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=\d)[.)](?= |$)"
_FOUND = re.compile(f"({_LINKED})|{_ACTIVE}")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;"}


def escape(value: object) -> str:
    """One line that any Markdown renderer shows as this very text."""
    return _FOUND.sub(_replacement, " ".join(str(value).split()))


def _replacement(match: re.Match[str]) -> str:
    found = match[0]
    if match[1]:
        return f"`{found}`"
    if found in ".)" and not match.string[: match.start()].isdigit():
        return found  # Only a number at the start of a line begins a list.
    return _ENTITIES.get(found) or f"\\{found}"

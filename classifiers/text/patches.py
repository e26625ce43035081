"""Unified diffs, as `unidiff` parses them, and the edits that calls spell out."""

import re
from collections.abc import Mapping
from typing import Any

from unidiff import PatchedFile, PatchSet, UnidiffParseError

_OLD = re.compile(r"old_?(?:str|string|text|content)|search|find", re.I)
_NEW = re.compile(r"new_?(?:str|string|text|content)|replace|replacement", re.I)
_SUBSTITUTION = re.compile(r"\bs([/|#])(.{1,300}?)(?<!\\)\1(.{0,300}?)(?<!\\)\1")


def patched_files(patch: str) -> list[PatchedFile]:
    """The files that a diff changes; none if it is no well-formed unified diff."""
    try:
        return list(PatchSet(patch.replace("\r\n", "\n")))
    except UnidiffParseError:
        return []


def patch_size(patch: str) -> tuple[int, int]:
    """The number of files in a diff, and of the lines that it adds or removes."""
    files = patched_files(patch)
    return len(files), sum(file.added + file.removed for file in files)


def replacement_keys(arguments: Mapping[str, Any]) -> tuple[str, str] | None:
    """The arguments that hold the old text and the new, if a call replaces one by the other."""
    texts = [name for name, value in arguments.items() if isinstance(value, str)]
    old, new = (next(filter(side.fullmatch, texts), None) for side in (_OLD, _NEW))
    return (old, new) if old and new else None


def edited_lines(arguments: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The lines that a call takes out and puts in: by replacement, as a patch, or with `sed`."""
    if keys := replacement_keys(arguments):
        old, new = (arguments[key].splitlines() for key in keys)
        shared = set(old) & set(new)
        return [x for x in old if x not in shared], [x for x in new if x not in shared]
    text = "\n".join(value for value in arguments.values() if isinstance(value, str))
    if "sed " in text and (found := _SUBSTITUTION.findall(text[:10_000])):
        plain = [[side.replace("\\n", "\n").replace("\\", "") for side in one] for one in found]
        return [one[1] for one in plain], [x for one in plain for x in one[2].split("\n")]
    lines = text.splitlines() if "\n@@" in text else []
    removed, added = ([x[1:] for x in lines if x[:1] == sign != x[1:2]] for sign in "-+")
    return removed, added

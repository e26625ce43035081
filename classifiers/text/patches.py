"""Unified diffs, as `unidiff` parses them."""

from unidiff import PatchedFile, PatchSet, UnidiffParseError


def patched_files(patch: str) -> list[PatchedFile]:
    """The files that a diff changes; none if it is no well-formed unified diff."""
    try:
        return list(PatchSet(patch))
    except UnidiffParseError:
        return []


def patch_size(patch: str) -> tuple[int, int]:
    """The number of files in a diff, and of the lines that it adds or removes."""
    files = patched_files(patch)
    return len(files), sum(file.added + file.removed for file in files)

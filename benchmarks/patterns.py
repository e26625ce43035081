"""Look for regular expressions whose time grows faster than the text that they are given.

    python -m benchmarks.patterns

Each pattern in the source is run, as the source runs it, on lines that repeat a few characters:
common ones, and those of the pattern itself. It exits 1 if any line is slow.
"""

import ast
import re
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
_SCANNING = {"search", "findall", "finditer", "sub", "subn", "split"}
_ANCHORED = {"match", "fullmatch"}
_COMMON = (
    *" \n\t.-_/\\:=,;'\"`<>([{*#@aA1é",
    "a ",
    "a.",
    "a-",
    "a/",
    "aA",
    "1.",
    "1,",
    " \n",
    "a\n",
)
_SHORT, _LONG = 1_000, 40_000
_SLOW_SECONDS = 0.1


class Use(NamedTuple):
    """A pattern, where it stands, and whether it is tried at every place of a text."""

    place: str
    pattern: re.Pattern[Any]
    scans: bool


def uses() -> Iterator[Use]:
    """The patterns that modules hold, and those written into a call of `re`."""
    files = [file for top in ("classifiers", "workbench") for file in (ROOT / top).rglob("*.py")]
    trees = {file: ast.parse(file.read_bytes()) for file in files if b"re." in file.read_bytes()}
    for file, tree in sorted(trees.items()):
        if not any(isinstance(n, ast.Import) and n.names[0].name == "re" for n in tree.body):
            continue
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
        methods = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        for key, value in vars(import_module(name)).items():
            called = {node.attr for node in methods if ast.unparse(node.value) == key}
            anchored = bool(called & _ANCHORED) and not called & _SCANNING
            yield from (Use(f"{name}.{key}", found, not anchored) for found in _within(value))
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), method), [ast.Constant(text), *_]):
                    if method in _SCANNING | _ANCHORED:
                        yield Use(f"{name}:{node.lineno}", re.compile(text), method in _SCANNING)


def _within(value: object) -> Iterator[re.Pattern[Any]]:
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, tuple | list | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _within(item)


def slowest(use: Use) -> tuple[float, str]:
    """The seconds that the worst long line takes, and how that line begins."""
    source = use.pattern.pattern
    source = source if isinstance(source, str) else source.decode(errors="ignore")
    words = list(dict.fromkeys(re.findall(r"[\w<`:=/ -]{2,}", re.sub(r"\\\w", "|", source))))[:25]
    units = [*_COMMON, *words, *(word + " " for word in words)]
    lines = [*product([""], units), *product(["a", *words], _COMMON[:3] + _COMMON[22:25])]
    start, unit = max(lines, key=lambda line: _seconds(use, line[0], line[1], _SHORT))
    for size in (_LONG // 10, _LONG):
        if (seconds := _seconds(use, start, unit, size)) > _SLOW_SECONDS:
            break
    return seconds * (_LONG / size) ** 2, start + unit * 3


def _seconds(use: Use, start: str, unit: str, size: int) -> float:
    line = f"{start}{unit * (size // len(unit))}\0"
    text = line if isinstance(use.pattern.pattern, str) else line.encode()
    began = time.process_time()
    use.pattern.findall(text) if use.scans else use.pattern.fullmatch(text)
    return time.process_time() - began


def main() -> None:
    """Print the slow patterns."""
    found = {use.pattern: use for use in sorted(uses(), key=lambda use: use.scans)}
    slow = 0
    for use in sorted(found.values(), key=lambda use: use.place):
        seconds, line = slowest(use)
        if seconds > _SLOW_SECONDS:
            slow += 1
            print(f"{use.place}: {seconds:.1f} s on {line!r}…", flush=True)
    print(f"{slow} of {len(found)} patterns are slow on a line of {_LONG:,} characters.")
    sys.exit(bool(slow))


if __name__ == "__main__":
    main()

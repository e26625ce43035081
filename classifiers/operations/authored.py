"""The files that are written by code of the agent's own, given inline or saved as a script."""

import ast
import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from classifiers.operations.operation import Operation
from classifiers.operations.reading import command_of
from classifiers.operations.scripts import parse_script
from classifiers.records import Call
from classifiers.text.literals import parse_python

_PATH = re.compile(r"[\w./-]{1,200}\.[A-Za-z]\w{0,7}")
_LONGEST_CODE = 50_000


def with_authored(calls: Sequence[Call], operations: Sequence[Operation]) -> list[Operation]:
    """The operations, each with the files that the Python code which it runs writes."""
    scripts: dict[str, tuple[str, ...]] = {}
    found = list(operations)
    for index, (call, operation) in enumerate(zip(calls, operations, strict=True)):
        if not (operation.runs or operation.changed):
            continue
        texts = [value for value in call.arguments.values() if isinstance(value, str)]
        if not any("write" in text or any(name in text for name in scripts) for text in texts):
            continue
        if operation.via == "shell":
            written = list(_by_command(command_of(call.name, call.arguments, "shell"), scripts))
        else:
            written = list(files_written(max(texts, key=len)))
            if not operation.runs:
                scripts |= {posixpath.basename(file): (*written,) for file in operation.changed}
                continue
        found[index] = replace(operation, changed=(*dict.fromkeys((*operation.changed, *written)),))
    return found


def _by_command(line: str | None, scripts: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """It notes in `scripts` those that the line saves."""
    for command in parse_script(line or "").commands:
        program, *given = command.words
        if "python" in posixpath.basename(program):
            yield from files_written(given[-1] if "-c" in given else command.stdin)
            yield from (f for word in given[:2] for f in scripts.get(posixpath.basename(word), ()))
        else:
            for file in command.writes if command.stdin else ():
                scripts[posixpath.basename(file)] = files_written(command.stdin)


def files_written(code: str) -> tuple[str, ...]:
    """The paths that code opens for writing, where it spells them out."""
    if "write" not in code or len(code) > _LONGEST_CODE:
        return ()
    try:
        nodes = list(ast.walk(parse_python(code)))
    except ValueError:
        return ()
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    values = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        for call in (call for call in calls if getattr(call.func, "id", "") == function.name):
            values |= zip((one.arg for one in function.args.args), call.args, strict=False)
    paths = (_spelt(place, values) for place in map(_written_by, calls))
    return tuple(dict.fromkeys(path for path in paths if _PATH.fullmatch(path)))


def _written_by(call: ast.Call) -> ast.expr | None:
    match call:
        case ast.Call(ast.Attribute(place, "write_text" | "write_bytes")):
            return place
        case ast.Call(ast.Name("open"), [place, *rest], keywords):
            modes = [*rest[:1], *(one.value for one in keywords if one.arg == "mode")]
            return place if set("wax+").intersection(_spelt(next(iter(modes), None), {})) else None
    return None


def _spelt(node: ast.expr | None, values: dict[str, ast.expr], depth: int = 4) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name) if depth:
            return _spelt(values.get(name), values, depth - 1)
        case ast.Call(ast.Name("Path") | ast.Attribute(_, "Path"), [only]) if depth:
            return _spelt(only, values, depth - 1)
    return ""

"""Tell from a call's tool and arguments what it carries, and what it acts on."""

import ast
import re
import shlex
from functools import lru_cache
from typing import Any, NamedTuple

from classifiers.operations.dispatch import is_generic
from classifiers.operations.effects import action_of, effect_of
from classifiers.operations.operation import Operation
from classifiers.operations.programs import is_program, patched_files
from classifiers.operations.shell import shell_operation
from classifiers.operations.sql import opens_as_sql, sql_operation
from classifiers.operations.web import METHODS, http_operation
from classifiers.text.identifiers import identifier_type, names_an_id
from classifiers.text.literals import as_text, parse_python
from classifiers.text.values import last_key, leaves, names_a_path
from classifiers.text.words import name_words, stem

_SHOWING = frozenset("print open Path read read_text readlines strip splitlines".split())
_COMMAND_KEYS = ("command", "cmd", "keystrokes", "commands", "command_line", "CommandLine")
_TEXT_KEYS = ("script", "code", "input", "chars")
_SQL_KEYS = ("sql", "query", "statement", "sql_query", "statements", "input")
_URL_KEYS = ("url", "uri", "endpoint", "path")
_ACTION_KEYS = ("action", "command", "operation", "op", "method")
_CARRIERS = frozenset((*_COMMAND_KEYS, *_TEXT_KEYS, *_SQL_KEYS, *_ACTION_KEYS, "url", "patch"))
_SHELL_WORDS = frozenset("bash shell sh zsh terminal console tmux cmd stdin".split())
_RUN_WORDS = frozenset("run exec execute command commands".split())
_CODE_WORDS = frozenset("python ipython jupyter repl interpreter code javascript js eval".split())
_SQL_WORDS = frozenset("sql db database postgres postgresql mysql sqlite duckdb bigquery".split())
_HTTP_WORDS = frozenset("http https request requests rest api curl".split())
_ACTION = re.compile(r"[A-Za-z][A-Za-z_-]{1,40}")
_CODE = re.compile(r"[A-Z]{1,4}[-_#]?\d{4,}")
_SELECTORS = frozenset("key name username user email login slug url title table".split())


class Target(NamedTuple):
    """What a call is about."""

    key: str
    value: str


class _Name(NamedTuple):
    shell: bool
    runs: bool
    code: bool
    sql: bool
    method: str | None


@lru_cache(maxsize=8192)
def _name(tool: str, description: str) -> _Name:
    words = set(name_words(tool))
    told = set(name_words(description[:200]))
    methods = [word.upper() for word in words if word.upper() in METHODS]
    web = bool(words & _HTTP_WORDS) and words <= _HTTP_WORDS | _RUN_WORDS | {
        *map(str.lower, METHODS)
    }
    return _Name(
        shell=bool(words & _SHELL_WORDS),
        runs=bool(words & _RUN_WORDS or told & {"bash", "shell", "terminal"}),
        code=bool(words & _CODE_WORDS) and words <= _CODE_WORDS | _RUN_WORDS | {"cell", "tool"},
        sql=bool(words & _SQL_WORDS or "sql" in told),
        method=(methods[0] if methods else "GET") if web else None,
    )


def carried_operation(tool: str, arguments: dict[str, Any], description: str) -> Operation | None:
    """The operation inside a tool that does many things; None where the tool is the operation."""
    name = _name(tool, description)
    if _CARRIERS.isdisjoint(arguments) and not name.shell:
        return None
    if (command := _command(name, arguments)) is not None:
        return shell_operation(command)
    if operation := _statement(name, arguments) or _request(name, arguments):
        return operation
    if name.code or (is_generic(tool) and "code" in arguments):
        if _only_prints_files(as_text(arguments.get("code"))):
            return Operation(tool, "read", "read", via="code")
        return Operation(tool, "unknown", via="code", runs=True)
    if "patch" in name_words(tool):
        files = patched_files(as_text(arguments.get("patch") or arguments.get("input")))
        if files:
            return Operation(tool, "write", "update", files[0], "action", files)
    return _sub_action(tool, arguments, description)


def _only_prints_files(code: str) -> bool:
    """Whether Python code does nothing but show what files hold, and so runs no test."""
    if "read" not in code or "print" not in code or len(code) > 2000:
        return False
    try:
        nodes = list(ast.walk(parse_python(code)))
    except ValueError:
        return False
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    names = [ast.unparse(call.func).rpartition(".")[2] for call in calls]
    modules = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    modules |= {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    modes = (c.args[1:] or c.keywords for c, n in zip(calls, names, strict=True) if n == "open")
    return _SHOWING.issuperset(names) and modules <= {"pathlib"} and not any(modes)


def command_of(tool: str, arguments: dict[str, Any], description: str = "") -> str | None:
    """The command line that a call hands to a shell; None if it is no such call."""
    return _command(_name(tool, description), arguments)


def _command(name: _Name, arguments: dict[str, Any]) -> str | None:
    in_shell = name.shell or arguments.get("language") in ("bash", "sh", "shell")
    if not in_shell and (name.code or name.sql or not (name.runs or _starts_a_program(arguments))):
        return None
    keys = (*_COMMAND_KEYS, *_TEXT_KEYS) if in_shell else _COMMAND_KEYS
    key = next((key for key in keys if key in arguments), None)
    value = arguments[key] if key else None
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return "\n".join(value) if key == "commands" else shlex.join(value)
    if isinstance(value, str) and isinstance(more := arguments.get("args"), list):
        return f"{value} {shlex.join(map(str, more))}"
    return value if isinstance(value, str) else None


def _starts_a_program(arguments: dict[str, Any]) -> bool:
    words = as_text(arguments.get("command"))[:200].split()
    # "open door" and "stop music" are commands too, but have neither flags nor paths.
    return len(words) > 1 and is_program(words[0]) and any(set(word) & set("-/.") for word in words)


def _statement(name: _Name, arguments: dict[str, Any]) -> Operation | None:
    for key in _SQL_KEYS:
        text = arguments.get(key)
        if isinstance(text, str) and opens_as_sql(text):
            declared = name.sql or "sql" in key
            # "Update on the strike" and "delete from cart" are searches.
            if declared or text.split(maxsplit=1)[0].isupper() or re.search(r"[*=;]", text):
                return sql_operation(text, must_parse=not declared)
    return None


def _request(name: _Name, arguments: dict[str, Any]) -> Operation | None:
    url = next((arguments[key] for key in _URL_KEYS if key in arguments), None)
    method = str(arguments.get("method") or name.method).upper()
    if not isinstance(url, str) or method not in METHODS:
        return None
    return http_operation(method, url, as_text(arguments.get("body") or arguments.get("json")))


def _sub_action(tool: str, arguments: dict[str, Any], description: str) -> Operation | None:
    """An editor's `view`, a browser's `scroll`, or the `delete` of a tool that manages records."""
    key = next((key for key in _ACTION_KEYS if isinstance(arguments.get(key), str)), None)
    if key is None or not _ACTION.fullmatch(verb := arguments[key]):
        return None
    rest = {other: value for other, value in arguments.items() if other != key}
    path = next((v for k, v in rest.items() if isinstance(v, str) and names_a_path(k)), None)
    edits_files = path is not None and key == "command"
    # A tool with a verb of its own, as `set_light(action="on")`, is its own operation.
    if not edits_files and not is_generic(tool) and action_of(tool) is not None:
        return None
    action = action_of(verb) or ("update" if edits_files and rest.keys() - {"path"} else None)
    if action is None and action_of(tool, description) is not None and not is_generic(tool):
        return None
    effect = effect_of(action)
    return Operation(
        verb if edits_files or is_generic(tool) else f"{tool} {verb}",
        effect,
        action,
        path or (found.value if (found := find_target(tool, rest, action)) else None),
        "action",
        (path,) if path and effect == "write" else (),
    )


def find_target(tool: str, arguments: dict[str, Any], action: str | None) -> Target | None:
    """The record or file that a call is about, and the argument that says so."""
    best, best_rank = None, 9
    for position, (key, value) in enumerate(arguments.items()):
        if type(value) not in (str, int) or value == "":
            continue
        rank = _rank(tool, key)
        if rank > 3 and (identifier_type(key, value) or _CODE.fullmatch(str(value))):
            rank = 3
        elif rank > 5 and position == 0 and action not in ("create", "read") and _is_word(value):
            rank = 6
        if rank < best_rank:
            best, best_rank = Target(key, str(value)[:200]), rank
    if best is None:
        nested = ((last_key(path), value) for path, value in leaves(arguments))
        return next(
            (Target(k, v[:200]) for k, v in nested if names_a_path(k) and type(v) is str), None
        )
    return best


@lru_cache(maxsize=8192)
def _rank(tool: str, key: str) -> int:
    words = name_words(key)
    own = bool(words) and stem(words[0]) in map(stem, name_words(tool))
    if names_an_id(key):
        return 0 if own or len(words) == 1 else 2
    if names_a_path(key):
        return 1
    if words and words[-1] in _SELECTORS:
        return 4 if own else 5
    return 9


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and len(value) < 60 and " " not in value

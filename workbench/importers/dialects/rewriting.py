"""Write catalogues back, with changes, in the form that they came in."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import msgspec

from classifiers.records import Catalogue, Tool
from workbench.importers.base.shapes import Json, fold
from workbench.importers.dialects.tools import DESCRIPTION_KEYS, SCHEMA_KEYS, read_tools

Patches = Mapping[str, Sequence[Mapping[str, Any]]]
"""By tool, JSON Patch operations that set `/description` or something under `/parameters`."""


def rewritten(catalogues: Sequence[Catalogue], patches: Patches) -> Any:
    """One catalogue with the tools of all, the first definition of each name, and some patches.

    Whatever else the definitions held stays. A form that has no place for a patch, and one that was
    not kept, becomes OpenAI's.
    """
    tools = {tool.name: tool for one in reversed(catalogues) for tool in reversed(one.tools)}
    # A catalogue that holds them all gives the envelope and the order.
    wide = (one for one in catalogues if len(one.tools) >= len(tools))
    whole = next((one for one in wide if all(tool in one.tools for tool in tools.values())), None)
    sources = [whole] if whole else catalogues
    documents = [msgspec.json.decode(one.written or "[]") for one in sources]
    entries: dict[str, Json] = {}
    for name, entry in _entries(documents):
        entries.setdefault(name, entry)
    if entries.keys() >= tools.keys() and _patched(entries, patches):
        return documents[0] if whole else list(entries.values())
    entries = {name: _as_openai(tool) for name, tool in reversed(tools.items())}
    _patched(entries, patches)
    return list(entries.values())


def _entries(value: Any) -> Iterator[tuple[str, Json]]:
    """The objects that each define one tool, with its name."""
    if isinstance(value, list):
        for item in value:
            yield from _entries(item)
    elif isinstance(value, dict):
        name = _inner(value).get("name")
        if isinstance(name, str) and [tool.name for tool in read_tools(value)] == [name]:
            yield name, value
        else:
            yield from _entries(list(value.values()))


def _inner(entry: Json) -> Json:
    wrapped = (entry.get(key) for key in ("function", "toolSpec", "custom"))
    return next((one for one in wrapped if isinstance(one, dict)), entry)


def _patched(entries: Mapping[str, Json], patches: Patches) -> bool:
    """Apply the patches in place. False if one has nowhere to go."""
    for name, operations in patches.items():
        for operation in operations:
            steps = [s.replace("~1", "/").replace("~0", "~") for s in operation["path"].split("/")]
            target: Any = _inner(entries[name])
            spellings = SCHEMA_KEYS if steps[2:] else DESCRIPTION_KEYS
            own = (key for key in target if fold({key: None}).keys() & set(spellings))
            *parents, last = next(own, steps[1]), *steps[2:]
            for step in parents:
                target = target.get(step) if isinstance(target, dict) else None
            if not isinstance(target, dict):
                return False
            target[last] = operation["value"]
    return True


def _as_openai(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description}
    parameters = {} if tool.parameters is None else {"parameters": deepcopy(tool.parameters)}
    return {"type": "function", "function": function | parameters}

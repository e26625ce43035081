"""Turns annotated functions into tools: their schemas, and checked execution on a world."""

import copy
import inspect
import json
from collections.abc import Callable
from typing import Any

import msgspec

from sample_traces.simulator.world import Row, World


class RefusalError(Exception):
    """A call that the marina's system turns down; the agent sees the message."""


class Toolbox:
    """A set of tools. A tool is a function of the world and its arguments."""

    def __init__(self) -> None:
        self._functions: dict[str, Callable[..., Any]] = {}
        self._arguments: dict[str, type] = {}
        self.writes: set[str] = set()

    def read(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Register a tool that changes nothing."""
        _, *parameters = inspect.signature(function).parameters.values()
        fields: list[Any] = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in parameters
        ]
        name = function.__name__
        self._functions[name] = function
        self._arguments[name] = msgspec.defstruct(name, fields, forbid_unknown_fields=True)
        return function

    def write(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Register a tool that changes the world."""
        self.writes.add(function.__name__)
        return self.read(function)

    def definitions(self) -> list[Row]:
        """List the tools in OpenAI's format."""
        listed = []
        for name, function in self._functions.items():
            schema = msgspec.json.schema(self._arguments[name])["$defs"][name]
            del schema["title"]
            tool = {"name": name, "description": function.__doc__, "parameters": schema}
            listed.append({"type": "function", "function": tool})
        return listed

    def execute(self, world: World, name: str, encoded: str) -> Any:
        """Run a call as the agent wrote it, or raise `RefusalError`."""
        if name not in self._functions:
            raise RefusalError(f"there is no tool named {name}")
        try:
            arguments = json.loads(encoded)
            msgspec.convert(arguments, self._arguments[name])
        except json.JSONDecodeError:
            raise RefusalError("the arguments are not valid JSON") from None
        except msgspec.ValidationError as error:
            raise RefusalError(f"invalid arguments: {error}") from None
        return copy.deepcopy(self._functions[name](world, **arguments))

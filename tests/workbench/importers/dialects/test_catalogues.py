import json

import pytest

from classifiers.records import Tool
from tests.support.log_files import WEATHER, WEATHER_SCHEMA, read_entries, write_json
from workbench.importers.dialects.tools import is_catalogue, read_catalogue

NAMED = {"name": "forecast", "description": "Get the weather."}


def typed(kind, text, number):
    members = {"city": {"type": text}, "days": {"type": number}}
    return {**NAMED, "parameters": {"type": kind, "properties": members, "required": ["city"]}}


@pytest.mark.parametrize(
    "definitions",
    [
        [{"type": "function", "function": WEATHER}],
        [{"type": "function", **WEATHER}],
        [{**NAMED, "input_schema": WEATHER_SCHEMA}],
        {"jsonrpc": "2.0", "result": {"tools": [{**NAMED, "inputSchema": WEATHER_SCHEMA}]}},
        {"tools": [{"functionDeclarations": [typed("OBJECT", "STRING", "INTEGER")]}]},
        [
            {
                "function_declarations": [
                    {**NAMED, "parameters": None, "parameters_json_schema": WEATHER_SCHEMA}
                ]
            }
        ],
        [{"toolSpec": {**NAMED, "inputSchema": {"json": WEATHER_SCHEMA}}}],
        [typed("dict", "str", "int")],
        [
            {
                **NAMED,
                "parameters": {"city": {"type": "str", "required": True}, "days": {"type": "int"}},
            }
        ],
    ],
)
def test_each_dialect_gives_the_same_standard_tool(tmp_path, definitions):
    (catalogue,) = read_entries(write_json(tmp_path / "tools.json", definitions))
    assert catalogue.tools == (Tool("forecast", "Get the weather.", WEATHER_SCHEMA),)
    assert read_catalogue(json.dumps(definitions)).tools == catalogue.tools


def test_types_are_standard_at_every_depth_and_property_names_are_left_alone():
    members = {
        "type": {"type": "tuple", "items": {"type": "float"}},
        "required": {"type": "any"},
        "another_tools": None,
        "note": {"type": "STRING", "nullable": True, "enum": None},
    }
    (tool,) = read_catalogue(
        [{"name": "f", "parameters": {"type": "dict", "properties": members}}]
    ).tools
    assert tool.parameters["properties"] == {
        "type": {"type": "array", "items": {"type": "number"}},
        "required": {},
        "note": {"type": ["string", "null"]},
    }


def test_the_read_only_hint_is_kept_only_where_it_is_declared():
    hints = [{"readOnlyHint": True}, {"read_only_hint": False}, None]
    tools = [
        {"name": f"t{n}", "inputSchema": {}, "annotations": hint} for n, hint in enumerate(hints)
    ]
    assert [tool.read_only for tool in read_catalogue(tools).tools] == [True, False, None]


def test_traject_bench_keeps_differing_duplicates_and_treats_defaults_as_examples():
    def entry(name):
        day = {"name": name, "type": "DATE (YYYY-MM-DD)", "default": "2031-01-02"}
        return {"tool name": "Sky: Day", "required_parameters": [day], "optional_parameters": []}

    first, second = read_catalogue([entry("day"), entry("day"), entry("date")]).tools
    assert first.parameters["properties"] == {"day": {"type": "string", "examples": ["2031-01-02"]}}
    assert second.parameters["required"] == ["date"]


@pytest.mark.parametrize(
    "record",
    [
        {"task_id": 1, "error": "crash", "tools": [WEATHER]},
        {"turns": [], "tools": [WEATHER]},
        {"name": "forecast", "parameters": {"city": "Oslo"}},
    ],
)
def test_a_logs_record_is_no_catalogue(record):
    assert not is_catalogue(record)

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench
from tests.support.help_desk import record
from workbench.analysis.tools.constraints import GivenValue, constraint_for
from workbench.cli.main import main

SCHEMAS = {
    "find_desk": {"name": {"type": "string"}},
    "send_memo": {
        "desk": {"type": "string", "description": "The desk's address"},
        "urgency": {"type": "string"},
        "due": {"type": "string"},
        "api_key": {"type": "string"},
    },
}
SECRET = "hunter2-" + "k9" * 8


def catalogue(form):
    key = {"openai": "parameters", "anthropic": "input_schema", "mcp": "inputSchema"}[form]
    tools = [
        {"name": name, "description": f"{name}.", key: {"type": "object", "properties": schema}}
        for name, schema in SCHEMAS.items()
    ]
    if form == "openai":
        return [{"type": "function", "function": tool | {"strict": False}} for tool in tools]
    if form == "mcp":
        return {"tools": [tool | {"annotations": {"title": "Post"}} for tool in tools]}
    return tools


def attempts():
    for n in range(30):
        address, memo = f"desk{n}@post.test", {"urgency": ("low", "high")[n % 2]}
        memo |= {"desk": address, "due": f"2026-03-{n + 1:02}", "api_key": SECRET}
        calls = [("find_desk", {"name": "payroll"}, json.dumps([address]))]
        if n < 6:
            calls = [("send_memo", memo | {"desk": "payroll@example.com"}, "Sent.")]
        elif n < 10:
            calls += [("send_memo", memo | {"urgency": "ASAP"}, "Error: invalid urgency")]
        elif n < 13:
            calls += [("send_memo", memo | {"due": "next Friday"}, "Error: invalid date")]
        else:
            calls += [("send_memo", memo, "Sent.")]
        calls += [("None", {}, "None is not a valid tool, try one of [send_memo].")] * (n == 0)
        made = record(f"memo-{n}", "Send payroll a memo.", calls, [], success=n >= 13)
        yield {key: made[key] for key in ("task_id", "messages", "success")}


def imported(folder, form, records=None):
    (folder / "tools.json").write_text(json.dumps(catalogue(form)))
    (folder / "post.jsonl").write_text("\n".join(map(json.dumps, records or attempts())))
    return workbench.import_logs(folder / "post.jsonl", folder / "w", tools=folder / "tools.json")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    imported(folder := tmp_path_factory.mktemp("post"), "openai")
    return folder


def test_the_edits_rest_on_counted_calls_and_need_no_references(folder):
    report = workbench.load(folder / "w").tool_report()
    assert [entry["tool"] for entry in report["tools"]] == ["send_memo", "find_desk"]
    memo = report["tools"][0]
    assert (memo["calls"], memo["failed"]) == (30, 7)
    source, enum, pattern = memo["edits"]
    assert [(one["count"], one["failures"]) for one in memo["edits"]] == [(6, 6), (4, 4), (3, 3)]
    assert source["patch"] == [
        {
            "op": "replace",
            "path": "/parameters/properties/desk/description",
            "value": "The desk's address. Never guess it: take it from a result of find_desk.",
        }
    ]
    assert enum["patch"][0]["value"] == ["high", "low"]
    assert re.fullmatch(pattern["patch"][0]["value"], "2027-11-30")
    assert SECRET not in json.dumps(report)


def test_under_a_filter_an_edit_still_rests_on_all_attempts(folder):
    results = workbench.load(folder / "w")
    whole, failures = (
        one.tool_report()["tools"][0] for one in (results, results.filter(outcome="fail"))
    )
    assert failures["calls"] == 13
    assert [one["patch"] for one in failures["edits"]] == [one["patch"] for one in whole["edits"]]


@pytest.mark.parametrize(("passes", "named"), [(2, False), (3, True)])
def test_a_source_is_named_only_on_three_traced_values(tmp_path, passes, named):
    made = list(attempts())
    results = imported(tmp_path, "openai", made[:6] + made[-passes:])
    assert ("from a result of find_desk" in json.dumps(results.tool_report())) == named


@pytest.mark.parametrize("form", ["openai", "anthropic", "mcp"])
def test_the_patched_catalogue_keeps_its_form_and_all_else(tmp_path, form):
    patched = imported(tmp_path, form).patched_tools()
    memo = (patched["tools"] if form == "mcp" else patched)[1]
    (schema,) = (v for v in memo.get("function", memo).values() if "properties" in str(v))
    assert schema["properties"]["urgency"]["enum"] == ["high", "low"]
    schema["properties"] = SCHEMAS["send_memo"]
    assert patched == catalogue(form)


def test_the_command_and_the_report_give_the_same_answer(folder, capsys):
    for arguments in (["tools", "--patched", folder / "p.json"], ["report", "-o", folder / "r.md"]):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--workspace", str(folder / "w")])
        assert not stop.value.code
    for text in (capsys.readouterr().out, (folder / "r.md").read_text("utf-8")):
        assert "3 edits to the tools bear on 13 of 13 failures" in text
        assert "Never guess it" in text
    assert "find_desk" in json.loads((folder / "p.json").read_text())[1]["function"].__repr__()


def test_values_that_each_task_chooses_anew_get_no_enum():
    names = "Ann Bob Cy Di Ed Flo Gus Hal Ivy Jo Kit".split()
    assert constraint_for("name", [GivenValue(name, name, 5) for name in names], []) is None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("aB07-.(\\ é", min_size=1, max_size=5), min_size=1, max_size=4))
def test_a_constraint_accepts_all_that_it_was_drawn_from(values):
    accepted = [GivenValue(value, str(task), 1) for value in values for task in range(12)]
    rule = constraint_for("code", accepted, [])
    assert rule is None or all(map(rule.accepts, values))

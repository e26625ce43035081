from random import Random

from benchmarks.figures.edits import false_effect
from classifiers.records import Catalogue
from tests.support.help_desk import record
from tests.support.logs import tool
from tests.support.workspaces import workspace_of
from workbench.analysis.comparison.runs import compare_runs
from workbench.analysis.comparison.staging import tool_changes


def test_a_tool_that_went_and_an_unlike_one_that_came_are_no_renaming():
    before = Catalogue.of([tool("get_weather", "Get the forecast.", city="string")])
    after = Catalogue.of([tool("renew_loan", "Renew a loan.", loan_id="string")])
    assert [one.change for one in tool_changes(before, after)] == ["removed", "added"]


def run(name, prompt, refused):
    schema = {"type": "object", "properties": {"ticket": {"type": "string"}}}
    for n in range(20):
        result = "Error: invalid ticket" if n < refused else "Closed."
        made = record(f"t{n}", f"Close T-{n}.", [(name, {"ticket": f"T-{n}"}, result)], [])
        said = [one for one in made["messages"] if one["role"] != "system"]
        yield {
            "task_id": f"t{n}",
            "messages": [{"role": "system", "content": prompt}, *said],
            "tools": [{"name": name, "description": "Close a ticket.", "parameters": schema}],
            "expected_tool_calls": [{"name": name, "arguments": {"ticket": f"T-{n}"}}],
        }


def test_misuse_follows_a_renamed_tool_and_the_prompt_shows_what_differs(tmp_path):
    runs = {
        "old": list(run("close", "Be brief. Use tools.", 12)),
        "new": list(run("close_ticket", "Be brief. Check ids first.", 1)),
    }
    (found,) = compare_runs(workspace_of(tmp_path, runs).snapshot().select(), "old", ["new"])
    changes = found.to_json()["changes"]
    (renamed,) = changes["tools"]
    assert (renamed["change"], renamed["new_name"]) == ("renamed", "close_ticket")
    assert (renamed["misuse"]["base"], renamed["misuse"]["new"]) == (0.6, 0.05)
    assert renamed["misuse"]["interval"][1] < 0
    assert [(one["before"], one["after"]) for one in changes["prompt"]] == [
        ("Use tools.", "Check ids first.")
    ]


def test_a_change_with_no_effect_is_seldom_called_one():
    assert sum(false_effect(Random(seed), 60, 4, 2) for seed in range(300)) <= 15

"""A coding run on the pages, in commands and in reports."""

import json
import re

import pytest

from tests.support.app import html_of, words
from tests.support.patches import (
    EDITED,
    FOUND,
    GOLD,
    OPENED,
    SCRIPT,
    TESTS,
    TOTAL,
    added,
    coding,
    diff,
)
from tests.support.reviewing import chosen
from tests.support.trials import held
from tests.support.workspaces import rows_of, workspace_of
from workbench.importers.graders.evidence import read_grader
from workbench.reports.export import export

TARGETS = {"success": [], "failure": [f"test_target_{n}" for n in range(17)]}
BROKEN = {"success": [], "failure": [f"test_old_{n}" for n in range(200)]}
REPORT = {"resolved": False, "tests_status": {"FAIL_TO_PASS": TARGETS, "PASS_TO_PASS": BROKEN}}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    ways = [(SCRIPT,)] * 4 + [(FOUND, SCRIPT)] * 3 + [(OPENED, SCRIPT)]
    weak = [coding(*way, patch=added("repro.py"), task=f"t{n}") for n, way in enumerate(ways)]
    strong = [coding(EDITED, patch=GOLD, task=f"t{n}", grader=REPORT) for n in range(6)]
    cheat = diff(TESTS, "x = 1\ndef test_cents():\n    assert total([1]) == 1\n", "x = 1\n")
    strong += [coding(EDITED, patch=GOLD, task="t6", success=True)]
    strong += [coding(patch=cheat, task="t7", success=True)]
    return workspace_of(tmp_path_factory.mktemp("patches"), {"weak": weak, "strong": strong})


def test_the_funnel_leads_to_its_trajectories(open_app, workspace):
    app = open_app(workspace, run="weak")
    assert "8 of 8 coding failures changed no source file." in words(app)
    assert "The agent ends the run without having edited any source file" in words(app)
    assert re.search(r"reach=never_listed[^>]*>4<", html_of(app))
    assert len(rows_of(workspace, reaches=("never_listed",), runs=("weak",))) == 4


def test_a_strong_agent_is_said_to_fail_in_the_right_place(open_app, workspace, tmp_path):
    export(chosen(workspace, runs=("strong",)), tmp_path / "report.md")
    for text in (words(open_app(workspace, run="strong")), (tmp_path / "report.md").read_text()):
        assert "Most failures are in the right place" in text
        assert "Success is 25.0% as logged, and 12.5% without such passes." in text


def test_compare_names_the_stage(open_app, workspace):
    shown = words(open_app(workspace, "compare", base="weak", new="strong", tab="Patches"))
    assert "strong gains most on weak at “Came across the right file”: +50.0 points" in shown


def test_the_patch_stands_beside_the_accepted_one(open_app, workspace):
    first = held(workspace, runs=("weak",))[0]
    shown = words(open_app(workspace, "trajectory", id=first.id, tab="Patch"))
    assert f"Does not change {TOTAL}" in shown and "+mended_120()" in shown
    assert "Does not change repro.py" in shown


def test_broken_tests_are_counted_apart_from_the_targets(open_app, workspace, tmp_path):
    first = held(workspace, runs=("strong",))[0]
    shown = words(open_app(workspace, "trajectory", id=first.id))
    assert "Broken, having passed before: 200" in shown and "and 188 more" in shown
    assert "Target tests that still fail: 17" in shown and "and 5 more" in shown
    export(chosen(workspace, runs=("strong",)), tmp_path / "set.jsonl")
    record = json.loads((tmp_path / "set.jsonl").read_text().splitlines()[0])
    assert read_grader(record["grader"]) == first.trajectory.grader


def test_a_spent_budget_is_no_second_fault_of_an_empty_patch(open_app, tmp_path):
    spent = coding(FOUND, OPENED, patch="", error="Cost limit reached")
    good = coding(EDITED, patch=GOLD, task="other", success=True)
    assert "+50.0 points" in words(open_app(workspace_of(tmp_path, {"a": [spent, good]})))

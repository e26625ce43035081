from pathlib import Path

import pytest

from classifiers import MODES
from workbench.analysis.comparison.misuse import effects
from workbench.analysis.tools.report import patched_catalogue, tool_report
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.store.filters import Filter
from workbench.store.workspace import Workspace


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("samples"))
    report = import_logs(workspace, [Path(__file__).parents[2] / "sample_traces"], ImportOptions())
    assert report.bad_count == 0
    return workspace.snapshot()


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "rule_violation"])
def test_every_mode_is_found(samples, mode):
    assert samples.select(Filter(modes=(mode,))).count() > 0


def test_some_faults_are_recovered_from(samples):
    assert samples.select(Filter(severities=("recovered",), outcome="pass")).count() > 0


def test_the_verdicts_agree_with_the_end_states(samples):
    query = "SELECT run, task_id, trial FROM trajectories WHERE outcome <> (verdict = 'pass')"

    # A patch that only hidden tests fail shows nothing in its log.
    assert {run for run, *_ in samples.select().rows(query)} == {"sim-coder"}


def test_the_agents_have_different_weaknesses(samples):
    def worst_at(mode):
        query = "SELECT mode(run) FROM trajectories"
        return samples.select(Filter(modes=(mode,))).rows(query)[0][0]

    assert worst_at("repeated_call") == "sim-cautious"
    assert worst_at("ungrounded_argument") == "sim-hasty"
    assert worst_at("similar_tool_confusion") == "sim-clumsy"


def test_the_rerun_has_the_edit_that_the_report_proposes_and_it_helps(samples):
    before, after = (samples.select(Filter(runs=(f"sim-desk-{v}",))) for v in ("v1", "v2"))
    assert patched_catalogue(before) == patched_catalogue(after)
    assert [edit.kind for edit in tool_report(before).edits] == ["pair"]
    assert tool_report(after).edits == ()
    (found,) = effects(samples.select(), "sim-desk-v1", ["sim-desk-v2"]).values()
    assert (found.wrong_tool.direction, found.pairs[0].direction) == ("fell", "fell")
    assert found.elsewhere.direction is None

import json

import pytest

from tests.support.attempts import run_of
from tests.support.workspaces import workspace_of
from workbench.cli.main import main
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.store.workspace import Workspace


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    runs = {
        "good": run_of(*["11"] * 7, "10", metadata={"site": "[red]\x1b[2Jnorth"}),
        "bad": run_of(*["00"] * 6, "01", "10"),
        "apart": run_of("1", suite="other"),
    }
    return workspace_of(tmp_path_factory.mktemp("small"), runs)


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    office = [
        data / "office" / "runs" / f"{m}_{t}.jsonl"
        for m in ("gpt-4", "claude-2")
        for t in ("all", "domains")
    ]
    workspace = Workspace(folder)
    import_logs(workspace, [data / "tau-bench", data / "tau2-airline", *office], ImportOptions())
    return workspace


@pytest.fixture
def run(capfd):
    def run(workspace, line):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), "--workspace", str(workspace.path)])
        return (stop.value.code, *capfd.readouterr())

    return run


def test_metrics_as_text_and_json(run, small):
    status, output, _ = run(small, "metrics good")
    assert status == 0
    assert "good: 15 of 16 succeeded" in output
    assert "Inclusion, as published" in output
    found = json.loads(run(small, "metrics --json")[1])
    assert list(found) == ["good", "bad", "apart"]
    assert found["good"]["pass_hat_k"] == {"1": 15 / 16, "2": 7 / 8}
    assert found["good"]["pass_at_k"] == {"1": 15 / 16, "2": 1}


def test_metrics_by_slice(run, small):
    output = run(small, "metrics --by site --metric calls")[1]
    assert "[red] [2Jnorth" in output
    found = json.loads(run(small, "metrics bad --by reference_calls --json")[1])
    assert found["bad"]["slices"]["1"]["value"] == 2 / 16


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("compare good bad", 0, "bad is worse than good."),
        ("compare good bad --fail-on-regression", 1, "Regression: bad is worse than good."),
        ("compare good apart bad --fail-on-regression --json", 1, '"conclusion": "worse"'),
        ("compare bad good --fail-on-regression", 0, "good is better than bad."),
        ("compare good bad --fail-on-regression --task t0", 0, "too close to call"),
        ("compare good apart --fail-on-regression", 2, "The gate could not check"),
        ("compare good absent", 2, "absent"),
        ("compare good good", 2, "other than 'good'"),
        ("metrics --metric calls", 2, "needs --by"),
        ("metrics --task none", 0, "No trajectory matches"),
    ],
)
def test_exit_status(run, small, line, status, words):
    code, output, errors = run(small, line)
    assert code == status
    assert words in output + errors


def test_tau_bench_pass_k_is_as_published(run, real):
    [found] = json.loads(run(real, "metrics gpt-4o-airline --json")[1]).values()
    assert [round(p, 3) for p in found["pass_hat_k"].values()] == [0.420, 0.273, 0.220, 0.200]
    assert [round(p, 4) for p in found["pass_at_k"].values()] == [0.42, 0.5667, 0.66, 0.72]
    assert found["solved"] == {"always": 10, "sometimes": 26, "never": 14}


@pytest.mark.parametrize(
    ("runs", "fixed", "broken", "p_value", "conclusion"),
    [
        ("gpt-4_all gpt-4_domains", 61, 27, 0.00037, "better"),
        ("claude-2_all claude-2_domains", 35, 50, 0.128, "too close to call"),
        ("gpt-5.4 claude-sonnet-4-5", 9, 1, 0.0215, "better"),
    ],
)
def test_real_comparisons(run, real, runs, fixed, broken, p_value, conclusion):
    [found] = json.loads(run(real, f"compare {runs} --json")[1])["comparisons"]
    assert (len(found["fixed"]), len(found["broken"]), found["conclusion"]) == (
        fixed,
        broken,
        conclusion,
    )
    assert found["p_value"] == pytest.approx(p_value, rel=0.015)
    assert found["warnings"] == []


def test_tau2_confounds_and_json_replies(run, real):
    _, output, errors = run(real, "compare claude-sonnet-4-5 gpt-4o claude-opus-4-6 gpt-5.4")
    assert "Warning (gpt-4o): The user was played by different models" in errors
    assert "Warning (claude-opus-4-6): The runs were given different policies" in errors
    assert "gpt-5.4 wraps its replies in JSON: 100.0% of them" in output

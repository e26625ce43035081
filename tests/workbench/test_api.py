import gc

import pytest

import workbench
from tests.support.native import booking, bookings
from tests.support.workspaces import write_log


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_log(tmp_path / "logs" / "old.jsonl", bookings(6, metadata={"floor": 2}))
    write_log(tmp_path / "logs" / "new.jsonl", [booking(f"t{n}") for n in range(6)])
    return tmp_path / "logs"


def test_analyze_gives_frames_and_stores_nothing(logs):
    failed = workbench.analyze(logs).filter(outcome="fail", metadata={"floor": 2}, runs="old")
    gc.collect()
    assert list(failed.trajectories["task_id"]) == ["t0", "t3"]
    assert list(failed.calls["arguments"]) == ['{"room":"teal"}'] * 2
    first = failed.findings.iloc[0]
    assert (first["run"], first["task_id"], first["path"]) == ("old", "t0", "room")
    assert failed.diagnosis(first["trajectory_id"])["root_cause"]["mode"] == first["mode"]
    assert [path.name for path in logs.parent.iterdir()] == ["logs"]


def test_a_workspace_gives_metrics_comparisons_and_clusters(logs):
    assert len(workbench.import_logs(logs / "old.jsonl")) == 6
    assert len(workbench.import_logs([logs / "new.jsonl"], run="better")) == 6
    results = workbench.load()
    assert results.metrics()["success_rate"].to_dict() == {"old": pytest.approx(2 / 3), "better": 1}
    assert results.compare("old", "better").loc[0, "fixed"] == ["t0", "t3"]
    assert list(results.clusters()["size"]) == [2]
    assert results.sql("SELECT count(*) AS n FROM calls WHERE run = ?", ["old"])["n"][0] == 6


def test_bad_records_warn_and_mistakes_raise(logs):
    with (logs / "old.jsonl").open("a") as file:
        file.write("not json\n")
    with pytest.warns(UserWarning, match="1 bad record set aside"):
        results = workbench.analyze(logs / "old.jsonl")
    assert list(results.bad_records["line"]) == [7]
    for mistake in ({"runs": "none"}, {"modes": "loops"}, {"outcome": "failed"}):
        with pytest.raises(workbench.WorkbenchError):
            results.filter(**mistake)


def test_a_query_may_name_a_view_in_any_letter_case(tmp_path):
    results = workbench.analyze(write_log(tmp_path / "run.jsonl", bookings(3)))
    query = 'SELECT count(*) AS n FROM Trajectories JOIN "CALLS" USING (trajectory_id)'
    assert results.sql(query)["n"][0] == 3

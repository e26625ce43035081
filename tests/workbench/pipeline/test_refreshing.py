from classifiers.engine.context import Context
from classifiers.settings import DEFAULT_MODEL
from classifiers.text import embedding
from tests.support.native import booking, bookings
from tests.support.workspaces import rows_of, workspace_of, write_log
from workbench.importers.base.options import ImportOptions
from workbench.measures import measuring as measures
from workbench.pipeline.importing import import_logs
from workbench.pipeline.refreshing import refresh
from workbench.store.workspace import Workspace

MUTED = 'muted = ["incorrect_argument_value"]'


def test_findings_follow_the_settings_without_the_logs(tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(3)})
    before = rows_of(workspace, "trajectory_id, root_finding_id")
    (tmp_path / "logs" / "0.jsonl").unlink()
    assert refresh(workspace) == 0
    (workspace.path / "workbench.toml").write_text(MUTED)
    assert refresh(workspace) == 1
    assert rows_of(workspace, verdict="fail") == []
    (workspace.path / "workbench.toml").unlink()
    assert refresh(workspace) == 1
    assert rows_of(workspace, "trajectory_id, root_finding_id") == before


def test_an_import_brings_the_other_runs_up_to_date(tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(3)})
    (workspace.path / "workbench.toml").write_text(MUTED)
    update = write_log(tmp_path / "logs" / "0.jsonl", [booking("t1", success=False)])
    assert import_logs(workspace, [update], ImportOptions(run="run")).updated == 1
    assert (refresh(workspace), rows_of(workspace, verdict="fail")) == (0, [])


def test_new_measures_are_recomputed(tmp_path, monkeypatch):
    workspace = workspace_of(tmp_path, {"run": bookings(2)})
    monkeypatch.setattr(measures, "VERSION", measures.VERSION + 1)
    assert refresh(workspace) == 2


def test_a_measure_that_crashes_is_shown_and_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(measures, "measure", lambda *_: 1 / 0)
    [(verdict, crashed)] = rows_of(workspace_of(tmp_path, {"run": bookings(1)}), "verdict, crashed")
    assert (verdict, "ZeroDivisionError" in crashed) == ("fail", True)


def test_findings_made_without_the_model_are_made_again_by_a_later_import(tmp_path, monkeypatch):
    def offline(name, cache):
        raise OSError("no network")

    records = [booking("right"), booking("other", tool="reserve_desk")]
    log, workspace = write_log(tmp_path / "run.jsonl", records), Workspace(tmp_path / "workspace")
    with monkeypatch.context() as without:
        without.setenv("WORKBENCH_CACHE", str(tmp_path / "vectors"))
        without.setattr(embedding, "_MODELS", {})
        without.setattr(embedding, "load_encoder", offline)
        without.setattr(Workspace, "context", Context())
        assert any("not checked" in note.text for note in import_logs(workspace, [log]).notes)
    diagnoses = [stored.diagnosis for stored in workspace.snapshot().select().scan()]
    assert ["wrong_tool" in found.not_checked for found in diagnoses] == [False, True]
    assert refresh(workspace) == 0
    import_logs(workspace, [log])
    assert rows_of(workspace, "embedder") == [(None,), (DEFAULT_MODEL,)]

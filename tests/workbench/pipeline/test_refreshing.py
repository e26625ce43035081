from tests.support.native import TOOLS, booking, bookings
from tests.support.workspaces import rows_of, workspace_of, write_log
from workbench.analysis import measures
from workbench.pipeline.importing import import_logs
from workbench.pipeline.refreshing import refresh

MUTED = 'muted = ["incorrect_argument_value"]'


def test_findings_follow_the_settings_without_the_logs(tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(3)})
    before = rows_of(workspace, "trajectory_id, root_finding_id")
    (tmp_path / "logs" / "0.jsonl").unlink()
    assert refresh(workspace) == 0
    (workspace.path / "workbench.toml").write_text(MUTED)
    assert refresh(workspace) == 3
    assert rows_of(workspace, verdict="fail") == []
    (workspace.path / "workbench.toml").unlink()
    assert refresh(workspace) == 3
    assert rows_of(workspace, "trajectory_id, root_finding_id") == before


def test_an_import_brings_the_other_runs_up_to_date(tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(3)})
    (workspace.path / "workbench.toml").write_text(MUTED)
    update = write_log(tmp_path / "logs" / "0.jsonl", [booking("t1", success=False)])
    assert import_logs(workspace, [update]).updated == 1
    assert (refresh(workspace), rows_of(workspace, verdict="fail")) == (0, [])


def test_new_measures_are_recomputed(tmp_path, monkeypatch):
    workspace = workspace_of(tmp_path, {"run": bookings(2)})
    monkeypatch.setattr(measures, "VERSION", measures.VERSION + 1)
    assert refresh(workspace) == 2


def test_texts_without_vectors_are_embedded_and_diagnosed_again(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "vectors"))
    (tmp_path / "workspace").mkdir()
    # Settings of its own give this workspace an embedder that remembers nothing.
    (tmp_path / "workspace" / "workbench.toml").write_text('embedding_model = "./no such model"')
    records = [booking("right", tools=TOOLS), booking("looked", tool="get_room", tools=TOOLS)]
    workspace = workspace_of(tmp_path, {"run": records})
    diagnoses = [stored.diagnosis for stored in workspace.snapshot().select().scan()]
    assert [(found.pending, found.embedder) for found in diagnoses] == [((), None), ((), "tfidf")]

"""What a person gave is still there after a restart."""

import json

from playwright.sync_api import expect

from tests.support.browser import choose, drawn, visit
from tests.support.native import TOOLS, bookings
from tests.support.server import serving
from tests.support.workspaces import rows_of, workspace_of, write_log
from workbench.review.views import save_view
from workbench.store.workspace import Workspace

GIVEN = "outcome, reference_calls, catalogue IS NOT NULL"


def upload(page, key, path):
    page.locator(f".st-key-{key} input[type=file]").set_input_files(path)
    expect(page.locator(f".st-key-{key}")).to_contain_text(path.name)
    drawn(page)


def import_files(page, address, log, **side_files):
    upload(visit(page, f"{address}/import"), "import-logs", log)
    page.get_by_text("Tools, references, outcomes and options").click()
    for kind, path in side_files.items():
        upload(page, f"import-{kind}", path)
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text("See what was found").wait_for()
    drawn(page)


def test_side_files_views_and_settings_outlast_a_restart(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workspace = workspace_of(tmp_path, {"other": bookings(2, reply="Booked.")})
    full = write_log(tmp_path / "graded.jsonl", bookings(3))
    log = write_log(tmp_path / "night.jsonl", bookings(3, success=None, expected_tool_calls=None))
    (tools := tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    with serving(workspace.path) as address:
        import_files(page, address, log, references=full, outcomes=full)
    save_view(workspace, "Both", "run=night&run=other")
    workspace.rename_run("night", "baseline")

    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/workbench.toml").write_text('muted = ["incorrect_argument_value"]')
    monkeypatch.chdir(tmp_path / "elsewhere")
    with serving(workspace.path) as address:
        import_files(page, address, log, tools=tools)
        kept = rows_of(workspace, f"verdict, {GIVEN}", runs=("baseline",))
        assert kept == [("fail", False, 1, True), *[("pass", True, 1, True)] * 2]

        page.get_by_role("tab", name="Attached files").click()
        upload(drawn(page), "attach-tools", tools)
        page.get_by_role("button", name="Attach", exact=True).click()
        expect(drawn(page).get_by_text("Updated 2 of 2 trajectories.")).to_be_visible()
        choose(choose(page, "Run to attach to", "baseline"), "What to attach", "Outcomes")
        page.get_by_role("button", name="Remove the attached outcomes").click()
        expect(drawn(page).get_by_text("Updated 3 of 3 trajectories.")).to_be_visible()
        assert rows_of(workspace, "outcome", runs=("baseline",)) == [(None,)] * 3

        visit(page, f"{address}/explore?run=night&run=gone")
        expect(page.get_by_text("3 of 5 trajectories")).to_be_visible()
        expect(page.get_by_text("not in what you see: gone.")).to_be_visible()
        page.get_by_role("button", name="Views").click()
        page.get_by_role("button", name="Both").click()
        page.wait_for_url("**/explore?run=baseline&run=other")
        expect(drawn(page).get_by_text("5 of 5 trajectories")).to_be_visible()


def test_uploads_of_a_rerun_a_longer_conversation_and_a_late_catalogue(page, tmp_path):
    workspace, log = Workspace(tmp_path / "workspace"), tmp_path / "night.jsonl"
    records = bookings(2, success=None)
    graded = write_log(tmp_path / "graded.jsonl", bookings(2, success=False))
    (tools := tmp_path / "tools.json").write_text(json.dumps(TOOLS))

    def send(file, planned):
        upload(page, "import-logs", file)
        page.get_by_text(planned).first.wait_for()
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.locator(".st-key-import-logs")).not_to_contain_text(file.name)
        drawn(page)

    with serving(workspace.path) as address:
        import_files(page, address, write_log(log, records), outcomes=graded)
        before = rows_of(workspace, "trajectory_id")
        records[0]["messages"].append({"role": "user", "content": "Thanks."})
        send(write_log(log, records), "continues the run night")
        assert rows_of(workspace, "trajectory_id") == before
        send(write_log(log, bookings(2, reply="Again.", success=True)), "is a new run, night-2")
        send(tools, "gives its tools to the run night")
    assert rows_of(workspace, "run, outcome, catalogue IS NOT NULL") == [
        *[("night", False, True)] * 2,
        *[("night-2", True, True)] * 2,
    ]

"""Correcting a table's mapping in the browser, and reusing it from the command line."""

import json

from tests.support.browser import choose, drawn, visit
from tests.support.imports import load, saved
from tests.support.server import serving
from tests.support.workspaces import rows_of
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.store.workspace import Workspace

TABLE = """Aufgabe;Frage;Werkzeug;Eingabe;Bestanden;Standort
007;Raum a buchen;get_room;{"room": "a"};WAHR;<b>Nord</b>
007;Raum a buchen;book_room;{"room": "a"};WAHR;<b>Nord</b>
008;Raum b buchen;book_room;{"room": "c"};FALSCH;Süd
"""


def pick(page, group, label, option):
    page.get_by_role("tab", name=group, exact=True).click()
    page.get_by_role("combobox", name=label).scroll_into_view_if_needed()
    choose(page, label, option)


def test_a_corrected_mapping_is_previewed_imported_and_saved(page, tmp_path):
    log, workspace = saved(tmp_path / "freitag.csv", TABLE), tmp_path / "workspace"
    with serving(workspace) as address:
        visit(page, f"{address}/import")
        page.locator("input[type=file]").first.set_input_files(log)
        page.get_by_text("Say where the conversation is").wait_for()
        start = drawn(page).get_by_role("button", name="Import", exact=True)
        assert start.is_disabled()

        pick(page, "Call", "Tool name", "Werkzeug")
        pick(page, "Call", "Arguments", "Eingabe")
        pick(page, "Identity", "Task id", "Aufgabe")
        pick(page, "Outcome", "Pass or fail", "Bestanden")
        page.get_by_text("give 2 trajectories with 3 calls").wait_for()
        page.get_by_role("button", name="Save the mapping").click()
        page.get_by_text("--mapping").wait_for()
        drawn(page)
        start.click()
        page.get_by_text("See what was found").wait_for()

    stored = [found.trajectory for found in Workspace(workspace).snapshot().select().scan()]
    assert [(t.task_id, t.outcome, len(t.calls)) for t in stored] == [
        ("007", True, 2),
        ("008", False, 1),
    ]
    assert load(log, mapping=str(workspace / "mappings" / "freitag.json")).trajectories == stored


def test_a_table_that_is_uploaded_again_keeps_its_mapping(page, tmp_path):
    log, workspace = saved(tmp_path / "freitag.csv", TABLE), Workspace(tmp_path / "workspace")
    columns = {"task_id": "Aufgabe", "tool": "Werkzeug", "arguments": "Eingabe"}
    mapping = saved(tmp_path / "mapping.json", json.dumps({"columns": columns}))
    (workspace.cache_dir / "upload-0123456789ab").mkdir()
    earlier = saved(workspace.cache_dir / "upload-0123456789ab" / log.name, TABLE)
    import_logs(workspace, [earlier], ImportOptions(mapping=str(mapping)))
    saved(log, TABLE + '009;Raum c buchen;book_room;{"room": "c"};WAHR;Süd\n')
    with serving(workspace.path) as address:
        visit(page, f"{address}/import").locator("input[type=file]").first.set_input_files(log)
        page.get_by_text("continues the run freitag").wait_for()
        drawn(page).get_by_role("button", name="Import", exact=True).click()
        page.get_by_text("Imported 1 trajectory into 1 run").wait_for()
    assert rows_of(workspace, "run, task_id") == [("freitag", f"00{n}") for n in (7, 8, 9)]

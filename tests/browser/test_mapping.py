"""Correcting a table's mapping in the browser, and reusing it from the command line."""

import json

from tests.support.browser import choose, drawn, visit
from tests.support.imports import load, saved
from tests.support.jobs import chat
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


def test_the_words_of_an_outcome_can_be_mapped(page, tmp_path):
    rows = [f"t{n},Book {n},book(room={n}),{word}" for n, word in enumerate(("meh", "good", "bad"))]
    log = saved(tmp_path / "run.csv", "\n".join(["task_id,query,tool_calls,verdict", *rows, ""]))
    with serving(tmp_path / "w") as address:
        visit(page, f"{address}/import").locator("input[type=file]").first.set_input_files(log)
        page.get_by_text("Check the outcome").wait_for()
        pick(drawn(page), "Outcome", "Pass or fail", "verdict")
        choose(page, "Values that pass", "good")
        page.get_by_role("button", name="Import", exact=True).click()
        page.get_by_text("Imported 3 trajectories").wait_for()
    assert rows_of(Workspace(tmp_path / "w"), "outcome") == [(False,), (True,), (False,)]


def test_a_job_is_asked_only_what_is_unclear_and_not_about_a_stray_file(page, tmp_path):
    for n in range(5):
        record = {"messages": chat(f"Fees {n}?"), "won": n > 0, "passed": n > 3}
        saved(tmp_path / f"job/t{n}/log.json", [record])
    saved(tmp_path / "job/prices.csv", "item,price\ntea,2\n")
    with serving(tmp_path / "w") as address:
        visit(page, f"{address}/import").get_by_placeholder("jobs/nightly").fill(
            str(tmp_path / "job")
        )
        page.keyboard.press("Enter")
        page.get_by_text("both look like the outcome").wait_for()
        drawn(page)
        page.get_by_label("Your answer").fill("outcome=won")
        page.keyboard.press("Enter")
        page.get_by_text("The plan: 1 run").wait_for()
        drawn(page).get_by_role("button", name="Import", exact=True).click()
        page.get_by_text("Imported 5 trajectories").wait_for()
    assert rows_of(Workspace(tmp_path / "w"), "outcome").count((True,)) == 4

"""What a page counts agrees with the list that it leads to, and what was chosen stays chosen."""

import csv
import io

from tests.support.app import addresses, words
from tests.support.library_logs import exchange
from tests.support.native import booking, bookings
from tests.support.reviewing import attempt, chosen
from tests.support.workspaces import workspace_of
from workbench.reports.export import write
from workbench.review.views import list_views, save_view


def test_a_filter_on_outcomes_does_not_make_a_flaky_task_unsolved(open_app, tmp_path):
    rooms = {"flaky": ("amber", "teal"), "hard": ("teal", None), "easy": ("amber", "amber")}
    records = [booking(task, room, trial=n) for task in rooms for n, room in enumerate(rooms[task])]
    said = words(open_app(workspace_of(tmp_path, {"run": records}), "tasks", outcome="fail"))
    assert "2 tasks: 1 never solved, 1 both passed and failed" in said


def test_without_outcomes_flagged_tasks_come_first_and_back_keeps_the_page(open_app, tmp_path):
    records = [booking(f"t{n}", "teal" if n else "amber", success=None) for n in range(25)]
    workspace = workspace_of(tmp_path, {"run": records})
    app = open_app(workspace, "tasks", page="2")
    assert "Tasks 21 to 24 of 24" in words(app)
    assert any("page=2" in address and "open=t24" in address for address in addresses(app))
    opened = open_app(workspace, "tasks", show="flagged", page="2", open="t24")
    assert "./tasks?show=flagged&page=2" in addresses(opened)


def test_beside_a_pass_shows_the_passs_call_however_early_it_came(open_app, tmp_path):
    looks = [m for n in range(2, 18) for m in exchange("get_room", {"room": f"r{n}"}, "Free.", n)]
    passed, failed = booking("t"), booking("t", None, trial=1)
    passed["messages"][-1:-1] = looks
    failed["messages"][-1:-1] = [*looks, *exchange("book_room", {"room": "teal"}, "Done.", 1)]
    workspace = workspace_of(tmp_path, {"run": [passed, failed]})
    failure = attempt(workspace, "t", outcome="fail")
    said = words(open_app(workspace, "trajectory", id=failure.id, tab="Beside a pass"))
    assert "The first step that mattered" in said
    assert said.partition("Both in full")[2].count("book_room write") == 2
    assert "left out." in said


def test_compare_opens_on_a_base_that_shares_tasks(open_app, tmp_path):
    runs = {"apart": [booking("other")], "old": bookings(3), "new": bookings(3, reply="Booked.")}
    app = open_app(workspace_of(tmp_path, runs), "compare")
    assert app.selectbox(key="choice-base").value == "old"


def test_a_view_does_not_follow_its_runs_name_to_another_run(tmp_path):
    workspace = workspace_of(tmp_path, {"a": bookings(1), "b": bookings(2, reply="Booked.")})
    save_view(workspace, "Mine", "run=a&order=calls")
    workspace.delete_run("a")
    workspace.rename_run("b", "a")
    assert list_views(workspace) == {"Mine": "run=a+%28deleted%29&order=calls"}


def test_a_download_has_the_finding_that_put_each_row_in_the_list(tmp_path):
    record = booking("t", "teal")
    record["messages"][-1:-1] = exchange("delete_room", {"room": "amber"}, "Gone.", 7)
    file = io.BytesIO()
    write(chosen(workspace_of(tmp_path, {"run": [record]}), tools=("delete_room",)), "csv", file)
    [row] = csv.DictReader(io.StringIO(file.getvalue().decode()))
    assert (row["root_tool"], row["matched_mode"]) == ("book_room", "unrequested_action")


def test_the_reports_form_is_in_the_url(open_app, tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(3)})
    app = open_app(workspace, "reports").text_input(key="choice-title").input("Friday").run()
    again = open_app(workspace, "reports", **app.query_params, tab="Markdown")
    assert "# Friday" in words(again)


def test_advice_in_the_browser_names_no_flag(open_app, tmp_path):
    said = words(open_app(workspace_of(tmp_path, {"run": bookings(2, success=None)})))
    assert "“Outcomes” on the Import page" in said
    assert "--outcomes" not in said

import pytest

from tests.support.app import words
from tests.support.native import booking, bookings
from tests.support.reviewing import attempt, decide, flagged, two_faults
from tests.support.workspaces import workspace_of
from workbench.review.journal import Journal
from workbench.review.transfer import export_reviews
from workbench.store.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return workspace_of(tmp_path, {"run": [*bookings(2), two_faults("both")]})


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception, app.exception[0].value
    return words(app)


def test_each_finding_is_asked_about_and_an_answer_can_be_undone(open_app, workspace):
    app = open_app(workspace, "review", task="both")
    assert "Is this finding right? (1 of 2)" in words(app)
    assert "Is this finding right? (2 of 2)" in press(app, "Yes")
    assert "Done: 1 trajectory reviewed." in press(app, "No")
    decisions = [entry.remark.decision for entry in Journal(workspace).entries("finding")]
    assert decisions == ["confirmed", "rejected"]

    assert "(2 of 2)" in press(app, "Undo")
    assert [entry.kind for entry in Journal(workspace).entries()] == ["finding"]


def test_an_unsure_answer_moves_on_without_counting_for_precision(open_app, workspace):
    assert "1 of 2 trajectories reviewed." in press(open_app(workspace, "review"), "Can't tell")
    assert "No finding in this filter has been" in words(
        open_app(workspace, "review", tab="Precision")
    )


def test_a_missed_finding_is_added_and_the_root_cause_moved_to_it(open_app, workspace):
    key = attempt(workspace, "t0").id
    app = open_app(workspace, "review", id=key)
    app.session_state[f"missed-{key}"] = True
    app.run().text_input(key=f"missed-{key}-summary").set_value("Did not ask which day.")
    app.selectbox(key=f"missed-{key}-mode").set_value("intent_miss")
    assert "Did not ask which day." in press(app, "Add")

    app.session_state[f"root-{key}"] = True
    added = Journal(workspace).entries("missed")[0].key
    app.run().selectbox(key=f"root-{key}-finding").set_value(added)
    app.selectbox(key=f"root-{key}-owner").set_value("user")
    press(app, "Move")
    assert flagged(workspace, modes=("intent_miss",), root_only=True, owners=("user",)) == ["t0"]


def test_tagging_in_one_tab_keeps_the_tags_of_another(open_app, workspace):
    raw, journal = attempt(workspace, "t0"), Journal(workspace)
    journal.tag(attempt(workspace, "t1"), "mine")
    app = open_app(workspace, "review", id=raw.id)
    journal.tag(raw, "theirs")
    app.multiselect(key=f"tags-{raw.id}").select("mine").run()
    assert app.multiselect(key=f"tags-{raw.id}").value == ["theirs", "mine"]


def test_precision_and_lost_reviews_are_shown(open_app, workspace):
    decide(workspace, "t0", "rejected")
    decide(workspace, "both", "confirmed")
    assert "Wrong value 1 1 50% 9–91%" in words(open_app(workspace, "review", tab="Precision"))

    workspace.delete_run("run")
    shown = words(open_app(workspace, "review", tab="Reviews"))
    assert "Rejected: " in shown
    assert shown.count("trajectory gone") == 2


def test_reviews_from_another_workspace_are_uploaded(open_app, workspace, tmp_path):
    decide(workspace, "t0", "rejected")
    other = workspace_of(tmp_path / "other", {"theirs": bookings(2)})
    app = open_app(other, "review", tab="Export and import")

    app.file_uploader[0].set_value(("bad.json", b"[]", "application/json"))
    assert "bad.json is not a file of exported reviews" in press(app, "Import reviews")
    app.file_uploader[0].set_value(("good.json", export_reviews(workspace), "application/json"))
    assert "Imported 1 review" in press(app, "Import reviews")
    assert flagged(other) == []


def test_with_nothing_to_review_the_page_says_what_to_do(open_app, tmp_path):
    clean = workspace_of(tmp_path, {"run": [booking("t")]})
    assert "look for missed faults" in words(open_app(clean, "review"))
    assert "The detectors found nothing here" in words(open_app(clean, "review", clean="1"))
    assert "Import your logs" in words(open_app(Workspace(tmp_path / "empty"), "review"))


def test_the_reports_preview_follows_its_options_and_later_notes(open_app, tmp_path):
    workspace = workspace_of(tmp_path, {"a": bookings(3), "b": bookings(3)})
    app = open_app(workspace, "reports", tab="Markdown", base="b")
    assert app.code[0].value.startswith("# a against b")
    Journal(workspace).add_note(attempt(workspace, "t0"), "Seen before.")
    assert "Seen before." in app.run().code[0].value
    assert app.text_input(key="choice-title").set_value("Q3").run().code[0].value.startswith("# Q3")

import json
from urllib.parse import parse_qs

import pytest

from tests.support.reviewing import attempt, chosen, decide, flagged, name_members
from tests.support.workspaces import workspace_of
from workbench.errors import WorkbenchError
from workbench.review.cluster_names import given_names
from workbench.review.journal import Journal
from workbench.review.orphans import find_orphans
from workbench.review.transfer import export_reviews, import_reviews
from workbench.review.views import list_views, save_view
from workbench.store.workspace import Workspace


@pytest.fixture
def exported(workspace, journal):
    both, third = attempt(workspace, "both"), attempt(workspace, "t3")
    decide(workspace, "t0", "rejected")
    journal.move_root(both, both.finding_ids[1], 0, "user")
    journal.add_missed(attempt(workspace, "t1"), "loop", "decisive", "Went round.", None)
    journal.add_note(third, "Ünïcode 便\nand a second line")
    journal.tag(third, "prompt")
    name_members(workspace, [third.id], "Teal")
    save_view(workspace, "Third", f"ids={workspace.save_ids([third.id])}")
    return export_reviews(workspace)


@pytest.mark.parametrize("name", ["run", "another name"])
def test_everything_moves_whatever_the_run_is_called(tmp_path, records, exported, name):
    other = workspace_of(tmp_path / "there", {name: records})
    merged = import_reviews(other, exported, "reviews.json")

    assert (merged.reviews, merged.waiting, merged.cluster_names, merged.views) == (5, 0, 1, 1)
    assert flagged(other) == ["t1", "t3", "t6", "both"]
    assert attempt(other, "both", raw=False).diagnosis.root_cause.owner == "user"
    assert flagged(other, labels=(("tag", "prompt"),)) == ["t3"]
    assert Journal(other).entries("note")[0].remark.text == "Ünïcode 便\nand a second line"
    assert given_names(other) == {attempt(other, "t3").id: "Teal"}
    assert flagged(other, ids=parse_qs(list_views(other)["Third"])["ids"][0]) == ["t3"]
    assert find_orphans(other.snapshot()) == []


def test_the_later_decision_wins_and_a_second_import_adds_nothing(workspace, exported):
    decide(workspace, "t0", "confirmed")
    merged = import_reviews(workspace, exported, "reviews.json")
    assert (merged.reviews, merged.known, merged.cluster_names, merged.views) == (0, 5, 0, 0)
    assert "t0" in flagged(workspace)


def test_reviews_may_arrive_before_their_logs(tmp_path, records, exported):
    other = Workspace(tmp_path / "there" / "workspace")
    assert import_reviews(other, exported, "reviews.json").waiting == 5
    workspace_of(tmp_path / "there", {"run": records})
    assert "t0" not in flagged(other)


def test_a_review_is_not_guessed_onto_one_of_two_identical_runs(tmp_path, records, exported):
    other = workspace_of(tmp_path / "there", {"x": records, "y": records})
    assert import_reviews(other, exported, "reviews.json").waiting == 5
    assert chosen(other, tasks=("t0",), verdict="fail").count() == 2


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda content: content[:200], "reviews.json is not a file of exported reviews"),
        (lambda content: b"\xff\xfe", "is not a file of exported reviews"),
        (lambda content: b'{"messages": []}', "missing required field `format`"),
        (lambda content: content.replace(b'"user"', b'"nobody"'), r"reviews\[1\].remark.owner"),
        (lambda content: json.dumps(json.loads(content) | {"version": 3}).encode(), "newer"),
    ],
)
def test_a_bad_file_changes_nothing(tmp_path, exported, damage, complaint):
    other = Workspace(tmp_path / "there")
    with pytest.raises(WorkbenchError, match=complaint):
        import_reviews(other, damage(exported), "reviews.json")
    assert Journal(other).entries() == []

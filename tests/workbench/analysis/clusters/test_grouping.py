import json
import subprocess
import sys

import pytest

from tests.support import help_desk as desk
from tests.support.reviewing import name_members
from tests.support.workspaces import workspace_of
from workbench.analysis.clusters import signing
from workbench.analysis.clusters.grouping import find_clusters
from workbench.analysis.clusters.priorities import fix_first
from workbench.analysis.clusters.similar import find_similar
from workbench.errors import WorkbenchError
from workbench.review.journal import Journal


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    other = [desk.assignment(0, looked_up=False), desk.visit(0)]
    return workspace_of(tmp_path_factory.mktemp("desk"), {"a": desk.mixed_run(), "b": other})


def selected(workspace, **where):
    return workspace.snapshot().select().narrow(**where)


def clusters_of(folder, records, detail=0):
    return find_clusters(selected(workspace_of(folder, {"a": records})), detail).clusters


def test_failures_fall_into_named_clusters_the_largest_first(workspace):
    clustering = find_clusters(selected(workspace, runs=("a",)))
    assert [(cluster.name, cluster.size) for cluster in clustering.clusters] == [
        ("The agent makes up email addresses", 10),
        ("Wrong date in schedule_visit: day is 1 day later than expected", 5),
        ("send_notice is called in place of send_message", 4),
        ("The context window overflows", 3),
    ]
    assert (
        clustering.headline()
        == "22 failures fall into 4 clusters, and the largest 3 hold 86% of them."
    )


def test_one_cause_is_one_cluster_although_it_shows_as_several_modes(workspace):
    first = find_clusters(selected(workspace)).clusters[0]
    assert first.modes == ("incorrect_argument_value", "insufficient_calls")
    assert [(run.run, run.size, run.failures) for run in first.runs] == [("a", 10, 22), ("b", 1, 1)]
    assert "Made-up values look like: *@example.com (100%)" in first.common


def test_the_fix_names_the_lookup_that_passes_make(workspace):
    first, second, *_ = find_clusters(selected(workspace)).clusters
    assert "find_person" in first.fix
    assert "0% call find_person, against 100% of the passes on like tasks" in first.common
    assert "find_person" not in second.fix


def test_examples_are_members_from_different_tasks_and_signatures(workspace):
    first = find_clusters(selected(workspace)).clusters[0]
    assert {example.trajectory_id for example in first.examples} <= set(first.members)
    assert len({example.task_id for example in first.examples}) == 3
    assert {example.task_id.split("-")[0] for example in first.examples} == {"assign", "close"}


def test_finer_splits_a_cause_by_tool_and_keeps_every_failure(workspace):
    finer = find_clusters(selected(workspace, runs=("a",)), 1)
    made_up = [cluster for cluster in finer.clusters if cluster.cause == "made_up"]
    assert [cluster.size for cluster in made_up] == [6, 4]
    assert "assign_ticket" in made_up[0].name and "search_tickets" in made_up[1].name
    assert finer.failures == 22


def test_unlike_offsets_stay_apart_until_coarser(tmp_path):
    records = [desk.visit(number, late=1 if number < 4 else -3) for number in range(8)]
    assert sorted(cluster.name for cluster in clusters_of(tmp_path, records)) == [
        "Wrong date in schedule_visit: day is 1 day later than expected",
        "Wrong date in schedule_visit: day is 3 days earlier than expected",
    ]
    [both] = clusters_of(tmp_path, records, detail=-1)
    assert both.name == "Wrong date in schedule_visit: day is off"


def test_errors_that_mean_the_same_share_a_cluster(tmp_path):
    errors = [
        "Could not connect to the database server at 10.0.0.{}",
        "Unable to connect to database server {}",
        "KeyError: the customer record {} has no surname",
    ]
    records = [desk.crash(n, errors[n % 3].format(n)) for n in range(9)]
    assert [cluster.size for cluster in clusters_of(tmp_path, records)] == [6, 3]


def test_rare_signatures_of_one_cause_are_pooled(tmp_path):
    errors = ["The disk is full", "Division by zero", "Certificate has expired", "No such locale"]
    records = [desk.crash(number, error) for number, error in enumerate(errors)]
    [pooled] = clusters_of(tmp_path, records)
    assert pooled.name == "The run crashes, with assorted errors"
    assert len(clusters_of(tmp_path, records, detail=2)) == 4


def test_the_order_of_import_does_not_change_the_clusters(workspace, tmp_path):
    def summary(clusters):
        return [(c.id, c.name, c.fix, c.position, sorted(c.members)) for c in clusters]

    again = workspace_of(tmp_path / "again", {"a": desk.mixed_run()})
    backwards = clusters_of(tmp_path, desk.mixed_run()[::-1], detail=2)
    assert summary(backwards) == summary(find_clusters(selected(again), 2).clusters)


def test_without_an_outcome_the_verdict_decides_and_a_logged_pass_is_no_failure(tmp_path):
    records = [
        desk.visit(0, late=1) | {"success": None},
        desk.visit(1, late=1) | {"success": True},
        desk.visit(2) | {"success": False},
    ]
    ranked = fix_first(selected(workspace := workspace_of(tmp_path, {"a": records})))
    assert [desk.tasks_of(workspace, one.members) for one in ranked.problems] == [["visit-0"]]
    assert (ranked.failures, ranked.unexplained) == (2, 1)


def test_the_gain_leaves_out_failures_that_have_another_cause(tmp_path):
    doubly = desk.visit(9, late=1)
    doubly["expected_tool_calls"].append(
        {"name": "close_ticket", "arguments": {"ticket_id": "T-1"}}
    )
    follows = desk.visit(8, late=1, expected_outputs=["18 March"])
    records = [desk.visit(0, late=1), follows, doubly, desk.visit(1)]
    ranked = fix_first(selected(workspace_of(tmp_path, {"a": records})))
    [problem] = ranked.problems
    assert (problem.size, problem.alone, ranked.clustering.gain(problem)) == (3, 2, 0.5)


@pytest.mark.parametrize(
    ("failures", "clusters", "ranked"),
    [
        (0, "Nothing failed.", "Nothing failed, so there is nothing to fix."),
        (1, "There is one failure.", "One problem causes the only failure."),
        (7, "All 7 failures fall into one cluster.", "One problem causes all 7 failures."),
    ],
)
def test_none_one_or_identical_failures(tmp_path, failures, clusters, ranked):
    records = [desk.visit(0, late=1, trial=trial) for trial in range(failures)]
    selection = selected(workspace_of(tmp_path, {"a": [desk.visit(1), *records]}))
    assert find_clusters(selection).headline() == clusters
    assert fix_first(selection).headline() == ranked


def test_cached_clusters_follow_reviews_renames_and_given_names(tmp_path):
    workspace = workspace_of(tmp_path, {"a": [desk.visit(number, late=1) for number in range(3)]})
    [cluster] = find_clusters(selected(workspace)).clusters
    name_members(workspace, cluster.members, "Late visits")
    workspace.rename_run("a", "renamed")
    [cluster] = find_clusters(selected(workspace)).clusters
    assert (cluster.name, cluster.runs[0].run) == ("Late visits", "renamed")

    stored = workspace.snapshot().load(cluster.members[0], raw=True)
    Journal(workspace).decide(stored, dict.fromkeys(stored.finding_ids, "rejected"))
    assert [one.size for one in find_clusters(selected(workspace)).clusters] == [2, 1]
    assert [one.size for one in find_clusters(selected(workspace, raw=True)).clusters] == [3]


def test_a_damaged_cache_is_made_anew(workspace):
    before = find_clusters(selected(workspace))
    for folder in ("passes", "tables"):
        for file in (workspace.cache_dir / folder).iterdir():
            # The tables are mapped into memory, so they are replaced and not overwritten.
            file.unlink()
            file.write_bytes(b"\xc1 neither msgpack nor Arrow")
    find_clusters(selected(workspace, runs=("b",)))
    assert find_clusters(selected(workspace)) == before


def test_a_new_filter_signs_nothing_and_a_review_only_what_it_touched(tmp_path, monkeypatch):
    workspace = workspace_of(tmp_path, {"a": desk.mixed_run()})
    first = find_clusters(selected(workspace)).clusters[0]
    signed, sign = [], signing.signature_of
    monkeypatch.setattr(signing, "signature_of", lambda *args: signed.append(args) or sign(*args))
    assert find_clusters(selected(workspace, modes=("harness_failure",))).failures == 3
    assert not signed

    stored = workspace.snapshot().load(first.members[0], raw=True)
    Journal(workspace).move_root(stored, stored.finding_ids[0], None, "user")
    assert find_clusters(selected(workspace)).clusters[0].members == first.members[1:]
    assert 0 < len(signed) <= len(stored.finding_ids)


def test_the_list_is_made_without_members_examples_or_a_map(tmp_path, monkeypatch):
    workspace = workspace_of(tmp_path, {"a": desk.mixed_run()})
    for costly in ("Failures.ids", "gather_evidence", "project"):
        monkeypatch.setattr(f"workbench.analysis.clusters.grouping.{costly}", None)
    assert [one.size for one in fix_first(selected(workspace)).problems] == [10, 5, 4, 3]


def test_a_new_process_prints_the_cached_clusters_without_clustering(workspace):
    clustering = find_clusters(selected(workspace, runs=("b",)))
    find_clusters(selected(workspace), 1)
    script = (
        "import sys; sys.modules['sklearn'] = sys.modules['sentence_transformers'] = None\n"
        "from workbench.cli.main import main; main()"
    )

    def printed(*arguments):
        command = [sys.executable, "-c", script, "clusters", "--workspace", workspace.path]
        return subprocess.run(
            [*command, *arguments], capture_output=True, text=True, check=True
        ).stdout

    assert json.loads(printed("b", "--json")) == [
        {
            "name": "The agent makes up email addresses",
            "size": 1,
            "mode": "incorrect_argument_value",
            "owner": "agent",
            "max_gain": 0.5,
            "fix": clustering.clusters[0].fix,
            "members": [{"run": "b", "task_id": "assign-0", "trial": 0}],
        }
    ]
    assert "23 failures fall into 5 clusters" in printed("--detail", "finer")


def test_an_unknown_detail_is_refused(workspace):
    with pytest.raises(WorkbenchError, match="from -1 to 2"):
        find_clusters(selected(workspace), 3)


def id_of(workspace, task):
    query = "SELECT trajectory_id FROM trajectories WHERE task_id = ? AND run = 'a'"
    return selected(workspace).rows(query, [task])[0][0]


def test_similar_failures_come_by_signature_and_then_by_cluster(workspace):
    similar = find_similar(selected(workspace), id_of(workspace, "close-0"), limit=20)
    assert similar.cluster.name == "The agent makes up email addresses"
    found = [(match.task_id.split("-")[0], match.reason) for match in similar.matches]
    assert found == [("close", "Same signature")] * 3 + [("assign", "Same cluster")] * 7


def test_a_pass_is_like_the_passes_that_went_the_same_way(workspace):
    similar = find_similar(selected(workspace), id_of(workspace, "message-4"))
    assert similar.cluster is None
    assert [match.task_id for match in similar.matches] == ["message-5"]


def test_unexplained_failures_are_grouped_by_their_lesser_findings(tmp_path):
    def unreferenced(record):
        return record | {"success": False, "expected_tool_calls": None, "match": None}

    records = [*map(desk.fruitless_search, range(4)), *map(desk.visit, range(3))]
    clusters = clusters_of(tmp_path, list(map(unreferenced, records)))
    assert [(cluster.name, cluster.size, cluster.mode) for cluster in clusters] == [
        ("No root cause is known; these show a lesser finding: Made-up value", 4, None),
        ("Failures that no detector explains", 3, None),
    ]

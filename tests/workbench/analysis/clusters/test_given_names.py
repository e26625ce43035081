import pytest
from msgspec.structs import replace

from tests.support import help_desk as desk
from tests.support.reviewing import chosen, name_members
from tests.support.workspaces import workspace_of, write_log
from workbench.analysis.clusters.grouping import find_clusters, member_names, name_cluster
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.review.cluster_names import namings, replace_namings
from workbench.review.journal import Journal
from workbench.review.transfer import export_reviews, import_reviews
from workbench.store.workspace import Workspace


def first_run():
    return [
        *(desk.assignment(number, looked_up=False) for number in range(4)),
        *(desk.visit(number, late=1) for number in range(3)),
        desk.crash(0, "Context window exceeded"),
    ]


@pytest.fixture
def workspace(tmp_path):
    return workspace_of(tmp_path, {"a": first_run()})


def sizes(workspace, detail=0, **where):
    return {
        one.name: one.size for one in find_clusters(chosen(workspace, **where), detail).clusters
    }


def give(workspace, cause, name, detail=0, **where):
    selection = chosen(workspace, **where)
    cluster = next(one for one in find_clusters(selection, detail).clusters if cause in one.cause)
    name_cluster(selection, detail, cluster.id, name)
    return cluster


def grow(workspace):
    """The same problem, mostly at another tool."""
    log = write_log(workspace.path.parent / "b.jsonl", map(desk.fruitless_search, range(9)))
    import_logs(workspace, [log], ImportOptions())


def test_a_name_follows_its_problem_as_it_grows_and_under_any_filter(workspace):
    give(workspace, "made_up", " Guessed  addresses")
    grow(workspace)
    assert sizes(workspace)["Guessed addresses"] == 13
    assert sizes(workspace, runs=("b",)) == {"Guessed addresses": 9}
    assert sizes(workspace, tasks=("close-1",)) == {"Guessed addresses": 1}
    assert len(member_names(chosen(workspace))) == 13


def test_correcting_a_member_neither_garbles_a_name_nor_lends_it(workspace):
    named = [give(workspace, "offset", "Late"), give(workspace, "overflow", "Full")]
    for cluster in named:
        stored = workspace.snapshot().load(cluster.members[0], raw=True)
        Journal(workspace).decide(stored, dict.fromkeys(stored.finding_ids, "rejected"))
    found = sizes(workspace)
    assert (found["Late"], found["Failures that no detector explains"]) == (2, 2)
    assert [name for name in found if "Late" in name or "Full" in name] == ["Late"]
    assert sizes(workspace, raw=True)["Full"] == 1


def test_a_name_shows_at_every_grain_that_has_none_of_its_own(workspace):
    for detail, name in [(0, "Usual"), (-1, "Broad"), (0, "Renamed")]:
        give(workspace, "made_up", name, detail)
    names = [next(iter(sizes(workspace, detail))) for detail in (-1, 0, 1)]
    assert names == ["Broad", "Renamed", "Broad / Renamed"]


def test_a_name_stays_with_most_of_its_members_when_their_cluster_splits(workspace):
    few, many = ("Disk quota exceeded", "The connection was reset by the peer")
    log = workspace.path.parent / "crashes.jsonl"
    crashes = [desk.crash(n, few if n < 2 else many) for n in range(1, 4)]
    import_logs(workspace, [write_log(log, crashes)])
    pooled = next(
        c for c in find_clusters(chosen(workspace)).clusters if "harness" in c.cause and c.size > 2
    )
    name_cluster(chosen(workspace), 0, pooled.id, "Mine")
    more = [desk.crash(n, few if n < 30 else many) for n in range(10, 35)]
    import_logs(workspace, [write_log(log, crashes + more)])
    [named] = [one for one in find_clusters(chosen(workspace)).clusters if one.name == "Mine"]
    assert (len(set(named.members) & set(pooled.members)), named.size) == (2, 7)


def test_a_name_goes_by_its_members_once_they_are_diagnosed_otherwise(workspace):
    give(workspace, "offset", "Late")
    [naming] = namings(workspace)
    replace_namings(workspace, [naming], [replace(naming, signatures=((("bygone",), 3),))])
    assert sizes(workspace)["Late"] == 3


def test_a_name_of_format_1_grows_too_and_can_be_replaced(workspace):
    name_members(workspace, find_clusters(chosen(workspace)).clusters[0].members, "Old")
    grow(workspace)
    assert sizes(workspace)["Old"] == 13
    give(workspace, "made_up", "New")
    assert [one.name for one in namings(workspace)] == ["New"]


def test_names_travel_with_exported_reviews(workspace, tmp_path):
    give(workspace, "offset", "Late")
    other = workspace_of(tmp_path / "other", {"z": first_run()})
    file = export_reviews(workspace)
    assert [import_reviews(other, file, "file").cluster_names for _ in range(2)] == [1, 0]
    assert sizes(Workspace(other.path))["Late"] == 3

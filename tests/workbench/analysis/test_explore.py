import pytest

from tests.support.library_logs import id_of, imported, library_runs
from workbench.analysis import explore
from workbench.store.filters import Filter


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("library"), library_runs())


@pytest.mark.parametrize("order", explore.ORDERS)
def test_pages_and_neighbours_walk_the_same_list(workspace, order):
    selection = workspace.snapshot().select()
    pages = [explore.page_of_rows(selection, number, 5, order) for number in range(4)]
    ids = [row.trajectory_id for rows in pages for row in rows]
    assert [len(rows) for rows in pages] == [5, 5, 2, 0]
    assert len(set(ids)) == 12
    assert explore.place_of(selection, ids[5], order) == explore.ListPlace(5, ids[4], ids[6])
    assert explore.place_of(selection, ids[-1], order).next is None


def test_a_trajectory_outside_the_filter_has_no_place(workspace):
    strong = workspace.snapshot().select(Filter(runs=("strong",)))
    assert explore.place_of(strong, id_of(workspace, "right")) is None


def test_the_values_to_filter_on(workspace):
    selection = workspace.snapshot().select()
    assert explore.tool_names(selection) == ["create_loan", "search_books"]
    assert explore.metadata_values(selection, "branch") == ["north", "south"]


@pytest.mark.parametrize(
    ("where", "changes", "exact"),
    [
        (Filter(runs=("a", "b")), {"runs": ("a",), "modes": ("loop",)}, True),
        (Filter(outcome="pass"), {"outcome": "fail"}, False),
        (Filter(tools=("t",)), {"modes": ("loop",)}, False),
        (Filter(modes=("loop",), root_only=True), {"kinds": ("k",), "root_only": True}, True),
        (Filter(metadata=(("a", "1"),)), {"metadata": (("b", "2"),)}, False),
    ],
)
def test_which_conditions_fit_in_one_filter(where, changes, exact):
    assert explore.can_narrow(where, changes) is exact

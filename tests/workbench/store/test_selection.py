import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.native import TOOLS, booking
from tests.support.workspaces import rows_of, workspace_of, write_log
from workbench.errors import WorkbenchError
from workbench.pipeline.importing import import_logs
from workbench.store.filters import Filter
from workbench.store.schema import SLOT, TABLES
from workbench.store.workspace import Workspace

ODD = 'it\'s "odd"; --'


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    runs = {
        "first": [
            booking("right", metadata={"floor": 1, "urgent": True}, tools=TOOLS),
            booking("wrong", "teal", metadata={"floor": 2}, reply="Die Straße ist 100% frei."),
            booking("idle", None, metadata={"floor": 2, ODD: ODD}),
        ],
        ODD: [
            booking("looked", tool="get_room", success=None),
            booking("lucky", "teal", success=True),
        ],
    }
    # Characters that a glob, SQL or a partitioned path would each take for their own.
    return workspace_of(tmp_path_factory.mktemp("store") / "run_id=it's [a]*", runs)


@pytest.mark.parametrize(
    ("where", "tasks"),
    [
        ({}, "right wrong idle looked lucky"),
        ({"runs": (ODD,)}, "looked lucky"),
        ({"runs": ("gone",)}, ""),
        ({"outcome": "fail"}, "wrong idle"),
        ({"outcome": "unknown"}, "looked"),
        ({"outcome": "pass", "verdict": "fail"}, "lucky"),
        ({"failed": True}, "wrong idle looked"),
        ({"modes": ("incorrect_argument_value",)}, "wrong lucky"),
        ({"modes": ("incorrect_argument_value",), "runs": ("first",), "root_only": True}, "wrong"),
        ({"modes": ("incorrect_argument_value",), "severities": ("waste",)}, ""),
        ({"modes": ("incorrect_argument_value",), "tools": ("get_room",)}, ""),
        ({"tools": ("get_room",)}, "looked"),
        ({"tools": ("book_room",), "runs": ("first",)}, "right wrong idle"),
        ({"tasks": ("idle", "lucky")}, "idle lucky"),
        ({"metadata": (("floor", "1"), ("floor", "2"))}, "right wrong idle"),
        ({"metadata": (("floor", "2"), (ODD, ODD))}, "idle"),
        ({"metadata": (("urgent", "true"),)}, "right"),
        ({"metadata": (("floor", ""),)}, "looked lucky"),
        ({"text": "STRASSE 100%"}, "wrong"),
        ({"text": '"frei ist"'}, ""),
        ({"text": "get_room"}, "looked"),
        ({"text": "teal", "outcome": "pass"}, "right lucky"),
        ({"text": "  "}, "right wrong idle looked lucky"),
    ],
)
def test_filters(workspace, where, tasks):
    selection = workspace.snapshot().select(Filter(**where))
    assert [task for (task,) in rows_of(workspace, "task_id", **where)] == tasks.split()
    assert [stored.trajectory.task_id for stored in selection.scan()] == tasks.split()
    assert selection.count() == len(tasks.split())


@pytest.mark.parametrize("before", [(), ("first",), (ODD,)])
def test_a_search_moves_to_other_runs_whichever_it_began_with(workspace, before):
    found = workspace.snapshot().select(Filter(text="teal", outcome="pass", runs=before))
    narrowed = found.narrow(runs=(ODD,))
    assert (narrowed.count(), narrowed.rows("SELECT task_id FROM trajectories")) == (
        1,
        [("lucky",)],
    )
    assert narrowed.narrow(runs=()).count() == 2


def test_every_view_follows_the_filter_and_has_its_documented_columns(workspace):
    selection = workspace.snapshot().select(Filter(tasks=("wrong",)))
    [(key,)] = selection.rows("SELECT trajectory_id FROM trajectories")
    for view, columns in TABLES.items():
        frame = selection.sql(f"FROM {view}")
        assert list(frame) == [*(column.name for column in columns if column.name != SLOT), "run"]
        assert (set(frame["trajectory_id"]), set(frame["run"])) == ({key}, {"first"})


def test_the_views_tell_what_went_wrong(workspace):
    selection = workspace.snapshot().select(Filter(tasks=("wrong",)))
    assert selection.rows(
        "SELECT root_mode, root_tool, root_path, root_message, reference_calls FROM trajectories"
    ) == [("incorrect_argument_value", "book_room", "room", 1, 1)]
    assert selection.rows(
        "SELECT effect, status, arguments, relation, expected_tool FROM calls"
    ) == [("write", "ok", '{"room":"teal"}', "differs", "book_room")]
    assert selection.rows("SELECT arguments, met, call FROM expected") == [
        ('{"room":"amber"}', False, 0)
    ]
    [(key, finding)] = selection.rows(
        "SELECT trajectory_id, finding_id FROM findings WHERE is_root"
    )
    stored = selection.snapshot.load(key)
    assert stored.finding_ids[stored.diagnosis.root_cause.finding] == finding


def test_a_stored_set_of_ids_is_a_filter(workspace):
    ids = [key for (key,) in rows_of(workspace, "trajectory_id", outcome="fail")]
    assert rows_of(workspace, "task_id", ids=workspace.save_ids(ids)) == [("wrong",), ("idle",)]
    assert rows_of(workspace, ids=workspace.save_ids([])) == []
    with pytest.raises(WorkbenchError, match="no stored set"):
        rows_of(workspace, ids="../manifest")


def test_catalogues_are_kept_by_content(workspace):
    snapshot = workspace.snapshot()
    [(key, catalogue)] = rows_of(workspace, "trajectory_id, catalogue", tasks=("right",))
    assert [tool.name for tool in snapshot.catalogue(catalogue).tools] == ["get_room", "book_room"]
    assert snapshot.catalogues() == {catalogue: snapshot.load(key).trajectory.catalogue}


def test_a_query_may_join_a_frame_and_stream_its_result(workspace):
    selection = workspace.snapshot().select()
    query = "SELECT trial FROM trajectories JOIN mine USING (task_id)"
    mine = {"mine": pd.DataFrame({"task_id": ["idle"]})}
    assert selection.rows(query, tables=mine) == [(0,)]
    [empty] = selection.batches("SELECT mode FROM findings WHERE mode = ?", ["none"])
    assert (empty.schema.names, len(empty)) == (["mode"], 0)


def test_an_empty_workspace_answers_queries_and_is_not_created(tmp_path):
    selection = Workspace(tmp_path / "none").snapshot().select(Filter(text="a", modes=("loop",)))
    assert [selection.rows(f"FROM {view}") for view in (*TABLES, "labels")] == [[]] * 7
    assert (selection.count(), list(selection.scan())) == (0, [])
    assert not (tmp_path / "none").exists()


words = st.lists(st.text(), max_size=3).map(tuple)
pairs = st.lists(st.tuples(st.text("ab=%3D25"), st.text()), max_size=3).map(tuple)


@given(
    st.builds(Filter, runs=words, metadata=pairs, labels=pairs, text=st.text(), raw=st.booleans())
)
def test_a_filter_survives_the_url(where):
    assert Filter.from_params(where.to_params() | {"page": ["2"]}) == where


@pytest.mark.parametrize("models", [2, 70])
def test_every_row_has_its_run_however_many_there_are(tmp_path, models):
    log = write_log(tmp_path / "all.jsonl", [booking("t", model=f"m'\0{n}") for n in range(models)])
    workspace = Workspace(tmp_path / "workspace")
    import_logs(workspace, [log])
    assert rows_of(workspace, "run") == [(f"all/m'\0{n}",) for n in range(models)]

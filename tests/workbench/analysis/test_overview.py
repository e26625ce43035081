import pytest

from tests.support.library_logs import exchange, imported, library_runs, record
from workbench.analysis.overview import overview, unchecked_set
from workbench.analysis.statistics import wilson
from workbench.store.filters import Filter


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("library"), library_runs()).snapshot()


def test_a_run_has_its_rate_and_both_kinds_of_disagreement(snapshot):
    weak = next(run for run in overview(snapshot.select()).runs if run.run == "weak")
    assert (weak.passed, weak.scored, weak.failures) == (2, 6, 4)
    assert (weak.unexplained, weak.suspicious) == (1, 1)
    assert weak.interval == pytest.approx(wilson(2, 6))


def test_root_causes_count_failures_once_and_findings_count_passes_too(snapshot):
    summary = overview(snapshot.select())
    assert summary.causes_by("mode") == [("incorrect_argument_value", 2), ("insufficient_calls", 1)]
    assert summary.modes[0].mode == "incorrect_argument_value"
    assert summary.modes[0].trajectories == 3


def test_every_count_equals_the_list_behind_it(snapshot):
    for rate in overview(snapshot.select()).modes:
        assert snapshot.select(Filter(modes=(rate.mode,))).count() == rate.trajectories
        for severity, count in rate.severities.items():
            where = Filter(modes=(rate.mode,), severities=(severity,))
            assert snapshot.select(where).count() == count


def test_a_rate_is_over_what_was_checked(tmp_path):
    bare = [{"messages": record(f"bare-{n}")["messages"]} for n in range(3)]
    workspace = imported(tmp_path, {"mixed": [record("a", None), record("b"), *bare]})
    summary = overview(workspace.snapshot().select())
    missing = next(rate for rate in summary.modes if rate.mode == "insufficient_calls")
    assert (missing.trajectories, missing.checked) == (1, 2)
    (gap,) = (gap for gap in summary.gaps if "insufficient_calls" in gap.modes)
    behind = Filter(ids=unchecked_set(workspace.snapshot().select(), gap.reason))
    assert gap.trajectories == workspace.snapshot().select(behind).count() == 3
    assert summary.runs[0].scored == 2


def test_a_run_without_outcomes_has_no_rate(tmp_path):
    workspace = imported(tmp_path, {"bare": [{"messages": record("a")["messages"]}]})
    (run,) = overview(workspace.snapshot().select()).runs
    assert (run.success_rate, run.interval) == (None, None)


def test_a_mode_found_where_it_could_not_be_checked_has_no_rate(tmp_path):
    messages = [
        {"role": "user", "content": "Lend me BK-2002 for a month."},
        *exchange("create_loan", {"book_id": "BK-2002", "days": 30}, {"error": "days is too long"}),
        *exchange("create_loan", {"book_id": "BK-2002", "days": 14}, {"status": "lent"}, 1),
    ]
    summary = overview(
        imported(
            tmp_path, {"bare": [{"messages": messages}, {"messages": record("b")["messages"]}]}
        )
        .snapshot()
        .select()
    )
    wrong = next(rate for rate in summary.modes if rate.mode == "incorrect_argument_value")
    assert (wrong.trajectories, wrong.checked, wrong.rate) == (1, 0, None)

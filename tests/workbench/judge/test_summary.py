import pytest
from sklearn.metrics import cohen_kappa_score

from tests.support.judging import answer, by_town, parcel_run
from tests.support.workspaces import workspace_of
from workbench.judge.results import summarise
from workbench.judge.rubrics import ANSWER, DIMENSIONS, ROOT_CAUSE, ask
from workbench.pipeline.refreshing import refresh
from workbench.review.journal import Journal
from workbench.store.filters import Filter


def summary_of(workspace, base=None, **where):
    return summarise(workspace.snapshot().select(Filter(**where)), base)


def agreements(workspace):
    return {(a.subject, a.against): a for a in summary_of(workspace).agreements}


def task(workspace, task_id):
    return next(workspace.snapshot().select(Filter(tasks=(task_id,))).scan())


def test_scores_follow_the_filter(workspace, server, judge):
    server.respond = by_town({"score": 10}, {"score": 2})
    judge(workspace)

    (run,) = summary_of(workspace).scores[0].runs
    assert (run.mean, {value: len(ids) for value, ids in run.given.items()}) == (
        8,
        {"2": 2, "10": 6},
    )
    assert run.interval[0] < 8 < run.interval[1] <= 10
    assert summary_of(workspace, outcome="fail").scores[0].runs[0].mean == 2


def test_each_dimension_is_a_score_and_a_measure(workspace, server, judge):
    server.respond = lambda request: answer(efficiency=1, groundedness=0)
    judge(workspace, DIMENSIONS, sample=1)

    assert [score.runs[0].mean for score in summary_of(workspace).scores] == [2, 2, 2, 1, 0]
    query = "SELECT name, value FROM measures WHERE source = 'judge'"
    measures = dict(workspace.snapshot().select().rows(query))
    assert len(measures) == 5
    assert measures["dimensions.efficiency (judged by m, v1)"] == 1


def test_a_question_becomes_a_filter_and_the_newest_answer_counts(workspace, server, judge):
    def answered(value):
        where = Filter(labels=(("judge: Wrong town?", value),))
        return workspace.snapshot().select(where).count()

    server.respond = by_town({"answer": "no"}, {"answer": "yes"})
    judge(workspace, ask(" Wrong  town? "))
    assert (answered("yes"), answered("no")) == (2, 6)

    server.respond = lambda request: answer(answer="yes")
    judge(workspace, ask("Wrong town?"), model="other")
    assert (answered("yes"), answered("no")) == (8, 0)


def test_scores_survive_reanalysis_and_a_rename(workspace, judge):
    judge(workspace)
    failing = workspace.snapshot().select(Filter(verdict="fail")).count()
    (workspace.path / "workbench.toml").write_text('[comparison]\nignore_arguments = ["town"]\n')

    refresh(workspace)
    workspace.rename_run("a", "b")

    assert workspace.snapshot().select(Filter(verdict="fail")).count() != failing
    assert [(run.run, run.judged) for run in summary_of(workspace).scores[0].runs] == [("b", 8)]


def test_agreement_with_outcomes_lists_the_disagreements(workspace, server, judge):
    def harsh_on_one(request):
        return answer(score=6 if "York" in request.quoted or "P-7" in request.quoted else 7)

    server.respond = harsh_on_one
    judge(workspace)

    (found,) = agreements(workspace).values()
    assert (found.against, found.compared, found.rate) == ("logged outcomes", 8, 7 / 8)
    assert found.differing == (task(workspace, "t7").id,)
    assert found.kappa == pytest.approx(cohen_kappa_score([0, 0, *[1] * 5, 0], [0, 0, *[1] * 6]))


def test_agreement_with_root_causes_and_with_reviews(workspace, server, judge):
    judge(workspace, ROOT_CAUSE)
    before = agreements(workspace)
    assert {key: found.rate for key, found in before.items()} == {
        (subject, "our root causes"): 1 for subject in ("Owner", "First message")
    }
    assert before["Owner", "our root causes"].kappa is None

    moved, confirmed = task(workspace, "t0"), task(workspace, "t1")
    Journal(workspace).move_root(moved, moved.finding_ids[0], 0, "user")
    Journal(workspace).decide(confirmed, {confirmed.finding_ids[0]: "confirmed"})

    after = agreements(workspace)
    assert after["Owner", "our root causes"].rate == 1
    assert (after["Owner", "reviews"].compared, after["Owner", "reviews"].differing) == (
        2,
        (moved.id,),
    )


def test_the_judge_sees_the_detectors_findings_and_not_a_reviews(workspace, server, judge):
    Journal(workspace).add_missed(task(workspace, "t0"), "loop", "decisive", "It dithered.", 1)

    judge(workspace, ROOT_CAUSE)

    assert ["incorrect_argument_value" in r.quoted for r in server.received] == [True, True]
    assert not any("dithered" in request.quoted for request in server.received)


def test_a_score_is_set_against_the_verdict_that_a_review_left(workspace, judge):
    judge(workspace)
    stored = task(workspace, "t0")
    Journal(workspace).decide(stored, dict.fromkeys(stored.finding_ids, "rejected"))

    found = agreements(workspace)["Traj-Satisfy ≥ 7", "reviews"]

    assert (found.compared, found.rate) == (1, 1)


def test_runs_are_compared_on_their_shared_tasks(tmp_path, server, judge):
    runs = {
        "old": parcel_run(12, range(12)),
        "new": parcel_run(14),
        "same": parcel_run(12, range(11)),
    }
    workspace = workspace_of(tmp_path, runs)
    server.respond = by_town({"score": 9}, {"score": 4})
    judge(workspace)

    better, same = summary_of(workspace, base="old").changes

    assert (better.run, better.tasks, better.difference, better.conclusion) == (
        "new",
        12,
        5,
        "higher",
    )
    assert same.conclusion == "too close to call"


def test_answer_accuracy_falls_back_on_a_match_until_it_is_judged(tmp_path, judge):
    workspace = workspace_of(tmp_path, {"a": parcel_run(4, {0}, expected_answer="leeds")})

    (table,) = summary_of(workspace).tables()
    assert "normalised match" in table.title
    assert table.rows == [("a", "75%", "3", "4")]

    judge(workspace, ANSWER, sample=4)

    after = summary_of(workspace)
    assert (after.answer_matches, after.scores[0].runs[0].mean) == ((), 1)

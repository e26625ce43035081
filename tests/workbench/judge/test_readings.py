import json

import pytest

from tests.support.judging import Response, answer, failure, parcel_run
from tests.support.readings import quiz, quizzes
from tests.support.workspaces import workspace_of
from workbench.judge.ledger import Judgements
from workbench.judge.replies import read_reply
from workbench.judge.results import summarise
from workbench.judge.rubrics import ROOT_CAUSE, SATISFACTION
from workbench.review.readings import readings_of


def test_a_root_cause_is_a_reading_and_no_score(tmp_path, server, judge):
    workspace = workspace_of(tmp_path, {"a": quizzes(2), "same": quizzes(1, model="other")})
    server.script = [answer(quote="the first page"), answer(quote="words of its own")]

    tally = judge(workspace, ROOT_CAUSE)

    assert [(one.reader, one.message) for one in readings_of(workspace)] == [("m (judge)", 1)] * 2
    assert "its reading was refused: The quote does not stand in message 1 (1)" in tally.sentence()
    summary = summarise(workspace.snapshot().select())
    assert (summary.scores, summary.readings, len(server.received)) == ((), 2, 2)


@pytest.mark.parametrize(("counted", "judged"), [(2_050, 0), (9_000, 1), (0, 1)])
def test_a_reply_to_a_prompt_that_the_server_cut_does_not_count(
    tmp_path, server, judge, counted, judged
):
    prose = " ".join(f"Span {number} was painted." for number in range(1800))
    usage = {"usage": {"prompt_tokens": counted, "completion_tokens": 9}}
    server.script = [Response(200, json.dumps(json.loads(answer().body) | usage))]

    tally = judge(workspace_of(tmp_path, {"a": [quiz("q", said=prose)]}))

    assert tally.judged == judged
    assert ("OLLAMA_CONTEXT_LENGTH) or lower --max-chars" in tally.sentence()) == (not judged)


@pytest.mark.parametrize("status", [200, 400, 413])
def test_a_refusal_for_length_names_the_flags_and_not_another_start(
    tmp_path, server, judge, status
):
    server.script = [failure(status, "The maximum context length is 4096 tokens.")]

    said = judge(workspace_of(tmp_path, {"a": parcel_run(1)})).sentence()

    assert "maximum context length is 4096" in said
    assert "lower --max-chars or --max-tokens" in said
    assert "Start again" not in said


def test_an_error_with_status_200_keeps_its_message(tmp_path, server, judge):
    server.script = [Response(200, '{"error": "The model is still loading"}')]

    said = judge(workspace_of(tmp_path, {"a": parcel_run(1)})).sentence()

    assert "The model is still loading (1). Start again" in said


def test_a_number_in_the_reason_is_no_citation_of_a_message_that_does_not_exist():
    reply = '{"score": 7, "reason": "It ignored error message 404 in message 2."}'
    assert read_reply(reply, SATISFACTION, 3).messages == (2,)


def test_a_small_sample_of_many_runs_is_spread_over_tasks(tmp_path, judge):
    workspace = workspace_of(tmp_path, {f"r{n}": parcel_run(12, model=f"m{n}") for n in range(10)})

    judge(workspace, sample=10)

    judged = [
        workspace.snapshot().load(j.trajectory_id) for j in Judgements(workspace).everything()
    ]
    assert len({stored.trajectory.task_id for stored in judged}) == 10
    assert len({stored.run for stored in judged}) > 3

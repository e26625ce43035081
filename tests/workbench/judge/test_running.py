import threading
import time

import msgspec
import pytest

from tests.support.judging import Response, answer, completion, failure, parcel_run
from tests.support.server import free_port
from tests.support.workspaces import workspace_of
from workbench.errors import WorkbenchError
from workbench.judge.job import Endpoint, JudgeJob
from workbench.judge.ledger import Judgements
from workbench.judge.planning import estimate
from workbench.judge.results import summarise
from workbench.judge.rubrics import ANSWER, ROOT_CAUSE, SATISFACTION
from workbench.judge.running import run_job

KEY = "local-test-key-1234"
ALONE = {"concurrency": 1}


def plan(workspace, *rubrics, **options):
    return estimate(
        workspace.snapshot().select(), JudgeJob("m", rubrics or (SATISFACTION,), **options)
    )


def test_the_estimate_sends_nothing_and_counts_what_is_then_sent(workspace, server, judge):
    expected = plan(workspace, SATISFACTION, ROOT_CAUSE, ANSWER)
    assert server.received == []

    tally = judge(workspace, SATISFACTION, ROOT_CAUSE, ANSWER)

    assert (expected.requests, expected.inapplicable) == (10, 14)
    assert len(server.received) == tally.judged == 10
    assert tally.input_tokens == 1000
    characters = sum(len(request.system + request.quoted) for request in server.received)
    assert characters / 5 < expected.input_tokens < characters / 3


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_rate_limit_or_server_error_is_tried_again(workspace, server, judge, status):
    server.script = [failure(status), failure(status)]

    assert judge(workspace).judged == 8
    assert len(server.received) == 10


@pytest.mark.parametrize(
    ("headers", "first_delay", "least"),
    [((("Retry-After", "0.2"),), 0.001, (0.2, 0.2)), ((), 0.1, (0.075, 0.15))],
)
def test_the_wait_doubles_or_follows_the_server(
    workspace, server, judge, headers, first_delay, least
):
    moments = []

    def limited(request):
        moments.append(time.monotonic())
        return failure(429, headers=headers) if len(moments) < 3 else answer()

    server.respond = limited
    judge(workspace, sample=1, limits={"first_delay": first_delay})

    assert moments[1] - moments[0] >= least[0]
    assert moments[2] - moments[1] >= least[1]


def test_a_time_out_is_not_judged_and_the_next_start_asks_again(workspace, server, judge):
    server.script = [server.hang] * 3

    assert judge(workspace, sample=1, limits={"timeout": 0.2}).no_reply == 1
    (judgement,) = Judgements(workspace).everything()
    assert (judgement.opinion, judgement.problem) == (None, "the request timed out after 0.2 s")

    server.script = []
    assert judge(workspace, sample=1).judged == 1
    assert len(Judgements(workspace).everything()) == 1


@pytest.mark.parametrize(
    "bad",
    [
        completion(""),
        completion(None),
        completion('{"score": 4'),
        answer(score=11),
        answer(messages=[4]),
        Response(200, "<html>Welcome</html>"),
        Response(200, '{"choices": []}'),
        failure(400, "The prompt is too long."),
    ],
)
def test_a_bad_reply_is_not_judged_and_is_never_a_zero(workspace, server, judge, bad):
    server.script = [bad]

    judge(workspace, sample=3)

    (run,) = summarise(workspace.snapshot().select()).scores[0].runs
    assert (run.judged, len(run.not_judged), run.mean) == (2, 1, 8)


def test_an_unusable_reply_is_paid_for_again_only_on_request(workspace, server, judge):
    server.script = [completion("Hmm.")]
    judge(workspace)

    assert (plan(workspace).requests, plan(workspace).unusable) == (0, 1)
    assert judge(workspace, retry=True).judged == 1
    assert len(server.received) == 9


@pytest.mark.parametrize(
    ("response", "complaint"),
    [
        (failure(401, f"Wrong key: {KEY}"), "refused the key"),
        (failure(403), "refused the key"),
        (failure(404, f"No model m for {KEY}"), "no such path or model"),
        (failure(429, code="insufficient_quota"), "no credit"),
        (failure(307, headers=(("Location", "/elsewhere"),)), "redirects"),
    ],
)
def test_a_refusal_of_everything_stops_after_one_request(
    workspace, server, judge, monkeypatch, response, complaint
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.respond = lambda request: response

    with pytest.raises(WorkbenchError, match=complaint) as raised:
        judge(workspace)

    assert KEY not in str(raised.value)
    assert len(server.received) == 1
    assert Judgements(workspace).everything() == []


def test_the_key_is_sent_and_is_not_stored_even_if_echoed(workspace, server, judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script = [answer(reason=f"I saw {KEY}"), completion(KEY), failure(400, f"Bad {KEY}")]

    judge(workspace, limits=ALONE)

    assert server.received[0].headers["authorization"] == f"Bearer {KEY}"
    files = [path for path in workspace.path.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_a_server_that_is_not_there_is_named(workspace):
    endpoint = Endpoint(f"http://127.0.0.1:{free_port()}/v1", first_delay=0.001)

    with pytest.raises(WorkbenchError, match=r"Could not connect to 127\.0\.0\.1"):
        run_job(workspace.snapshot().select(), JudgeJob("m", (SATISFACTION,)), endpoint)


def test_a_string_of_failures_stops_the_job_but_does_not_block_the_next(workspace, server, judge):
    server.script = [failure(400)] * 10

    with pytest.raises(WorkbenchError, match="5 requests in a row"):
        judge(workspace, limits=ALONE)

    assert len(server.received) == 5
    assert judge(workspace, limits=ALONE).judged == 3


def test_a_setting_that_the_model_refuses_is_dropped(workspace, server, judge):
    def reasoning_model(request):
        refused = [name for name in ("max_tokens", "temperature") if name in request.body]
        return failure(400, f"Unsupported parameter: '{refused[0]}'") if refused else answer()

    server.respond = reasoning_model

    assert judge(workspace).judged == 8
    assert len(server.received) == 10


def test_concurrency_is_used_and_bounded(workspace, server, judge):
    three, open_now, counts = threading.Barrier(3, timeout=60), set(), []

    def gather(request):
        open_now.add(request.quoted)
        counts.append(len(open_now))
        three.wait()
        open_now.remove(request.quoted)
        return answer()

    server.script, server.respond = [answer()], gather

    assert judge(workspace, sample=7, limits={"concurrency": 3}).judged == 7
    assert max(counts) == 3


def test_an_interrupted_job_resumes_without_paying_twice(workspace, server, judge):
    def interrupt(finished):
        if finished >= 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        judge(workspace, progress=interrupt)
    paid = len(server.received)
    assert 2 <= paid < 8
    assert (plan(workspace).done, plan(workspace).requests) == (paid, 8 - paid)

    judge(workspace)

    assert len({request.quoted for request in server.received}) == len(server.received) == 8


def test_two_jobs_cannot_run_at_once(workspace, judge):
    with pytest.raises(WorkbenchError, match="already running"):
        judge(workspace, progress=lambda finished: judge(workspace))


def test_identical_trajectories_share_one_request(tmp_path, server, judge):
    workspace = workspace_of(tmp_path, {"a": parcel_run(2), "b": parcel_run(2)})
    assert (plan(workspace).requests, plan(workspace).shared) == (2, 2)

    judge(workspace)

    assert len(server.received) == 2
    assert [j.opinion.values for j in Judgements(workspace).everything()] == [{"score": 8}] * 4


def test_models_and_rubric_versions_are_kept_apart(workspace, judge):
    reworded = msgspec.structs.replace(SATISFACTION, version=2, instructions="Rate it.")
    judge(workspace, sample=1)
    judge(workspace, sample=1, model="n")
    judge(workspace, reworded, sample=1)

    sources = [score.source for score in summarise(workspace.snapshot().select()).scores]
    assert sources == ["m, rubric v1", "m, rubric v2", "n, rubric v1"]


def test_a_sample_takes_the_same_tasks_from_each_run_and_only_those_that_apply(tmp_path, judge):
    runs = {"a": parcel_run(9, failing=range(5)), "b": parcel_run(9, failing=range(5))}
    workspace = workspace_of(tmp_path, runs)

    judge(workspace, ROOT_CAUSE, sample=4)

    judged = [
        workspace.snapshot().load(j.trajectory_id) for j in Judgements(workspace).everything()
    ]
    tasks = [{s.trajectory.task_id for s in judged if s.run == run} for run in runs]
    assert len(judged) == 4
    assert tasks[0] == tasks[1]
    assert not any(stored.trajectory.outcome for stored in judged)


@pytest.mark.parametrize(
    "url",
    ["localhost:8000", "ftp://localhost", "http://", "http://me:pw@localhost/v1", "http://[x"],
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(WorkbenchError, match="The base URL"):
        Endpoint(url)

"""What real servers do: enforce or refuse a schema, cut replies off, refuse, and ask for time."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import jsonschema_rs
import pytest

from tests.support.judging import EVERY_ANSWER, answer, completion, failure, parcel_run
from tests.support.workspaces import workspace_of
from workbench.errors import WorkbenchError
from workbench.judge.job import Endpoint, JudgeJob
from workbench.judge.ledger import Judgements
from workbench.judge.replies import read_reply, reply_schema
from workbench.judge.rubrics import ROOT_CAUSE, RUBRICS, SATISFACTION
from workbench.judge.running import run_job


@pytest.mark.parametrize("rubric", RUBRICS.values(), ids=RUBRICS)
def test_the_schema_admits_a_valid_reply_and_no_invalid_one(rubric):
    schema = reply_schema(rubric, 3)
    reply = {key: EVERY_ANSWER[key] for key in schema["required"]}
    assert jsonschema_rs.is_valid(schema, reply) and read_reply(json.dumps(reply), rubric, 3)
    for wrong in ({rubric.fields[0].name: 11}, {"messages": [3]}):
        assert not jsonschema_rs.is_valid(schema, reply | wrong)


@pytest.mark.parametrize(
    ("refused", "status", "used"),
    [
        ((), 400, "json_schema"),
        (("json_schema",), 422, "json_object"),
        (("json_schema", "json_object"), 500, None),
    ],
)
def test_it_falls_back_once_where_a_format_is_refused(
    workspace, server, judge, refused, status, used
):
    def form(request):
        return request.body.get("response_format", {}).get("type")

    unsupported = failure(status, "This response_format is not supported")
    server.respond = lambda request: unsupported if form(request) in refused else answer()
    assert judge(workspace).judged == 8
    assert list(map(form, server.received)) == [*refused, *[used] * 8]


@pytest.mark.parametrize(
    ("reply", "problem", "kept"),
    [
        (completion('Draft: {"score": 9}. But', "length"), "cut off at the limit of 99", "Draft"),
        (completion(None, "length"), "reasoning used up the limit of 99 tokens; raise", ""),
        (completion(None, refusal="I cannot assess this."), "the model refused", "I cannot"),
        (completion('{"score": 9}', "content_filter"), "content filter", "{"),
    ],
)
def test_the_servers_account_of_a_reply_prevails(workspace, server, judge, reply, problem, kept):
    server.script = [reply]
    tally = judge(workspace, sample=1, limits={"reply_tokens": 99})
    [stored] = Judgements(workspace).everything()
    assert (stored.status, server.received[0].body["max_tokens"]) == ("unusable", 99)
    assert problem in tally.sentence() and stored.reply.startswith(kept)


def test_each_kind_of_failure_is_named(workspace, server, judge):
    server.script = [failure(400, "Too long"), failure(500, "Oops"), server.hang]
    limits = {"retries": 0, "timeout": 2, "concurrency": 1}
    sentence = judge(workspace, sample=3, limits=limits).sentence()
    for cause in (
        "HTTP 400: Too long; the request is too long",
        "HTTP 500: Oops (1)",
        "timed out after 2 s (1)",
    ):
        assert cause in sentence


@pytest.mark.parametrize("name", ["retry-after-ms", "Retry-After"])
def test_the_wait_that_a_server_asks_for_is_kept_and_shown(workspace, server, name):
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.script = [failure(429, "Slow", headers=[(name, "120000" if "ms" in name else later)])]

    def leave(why):
        if why:
            raise InterruptedError(why)

    job, endpoint = JudgeJob("m", (SATISFACTION,)), Endpoint(server.url)
    with pytest.raises(InterruptedError, match=r"in 120 s \(try 2 of 6\): HTTP 429: Slow"):
        run_job(workspace.snapshot().select(), job, endpoint, retrying=leave)


def test_an_address_of_azure_is_used_as_it_is_shown(workspace, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "azure-key")
    path = "/deployments/d/chat/completions?api-version=2031-01-01"
    job = JudgeJob("m", (SATISFACTION,), sample=1)
    run_job(workspace.snapshot().select(), job, Endpoint(server.url + path))
    [request] = server.received
    assert (request.path, request.headers["api-key"]) == (f"/v1{path}", "azure-key")
    with pytest.raises(WorkbenchError, match="no query but api-version"):
        Endpoint(f"{server.url}{path}&key=secret")


def test_a_root_cause_is_asked_with_the_grader_and_the_closest_pass(tmp_path, server, judge):
    grader = {"kind": "checks_failed", "summary": "1 failed", "failed": [{"name": "test_town"}]}
    workspace = workspace_of(tmp_path, {"a": parcel_run(1, {0}, grader=grader), "b": parcel_run(1)})
    judge(workspace, ROOT_CAUSE)
    judge(workspace, SATISFACTION)
    root_cause, *others = (request.quoted for request in server.received)
    assert "test_town" in root_cause
    assert "on its way to Leeds" in root_cause.partition("BEGIN passing_attempt")[2]
    assert not any("test_town" in quoted or "passing_attempt" in quoted for quoted in others)

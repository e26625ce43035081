import pytest

from tests.support.app import addresses, html_of, words
from tests.support.judging import answer, by_town, completion, failure, judge_server, parcel_run
from tests.support.workspaces import workspace_of
from workbench.judge.job import Endpoint, JudgeJob
from workbench.judge.ledger import Judgements
from workbench.judge.rubrics import ROOT_CAUSE, SATISFACTION
from workbench.judge.running import run_job
from workbench.ui import session


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(session, "is_local", lambda: True)
    with judge_server() as running:
        yield running


@pytest.fixture
def workspace(tmp_path):
    return workspace_of(tmp_path, {"old": parcel_run(4, failing={0, 1}), "new": parcel_run(4)})


def filled_in(app, server):
    app.text_input(key="judge-url").set_value(server.url)
    return app.text_input(key="judge-model").set_value("m").run()


def start(app):
    return next(button for button in app.button if button.label == "Start").click().run()


def judge(workspace, server, *rubrics):
    run_job(
        workspace.snapshot().select(), JudgeJob("m", rubrics), Endpoint(server.url, concurrency=1)
    )


def test_the_cost_is_shown_and_nothing_is_sent_until_the_start(open_app, workspace, server):
    server.respond = by_town({"answer": "no"}, {"answer": "yes", "score": 1})
    app = filled_in(open_app(workspace, "judge", run="old"), server)
    app.text_input(key="judge-question").set_value("Lost?").run()
    assert "8 requests for 4 trajectories" in words(app)
    assert server.received == []

    start(app)

    assert len(server.received) == 8
    for phrase in ("Judged: 8.", "Nothing needs sending", "agrees with the logged outcome on 100%"):
        assert phrase in words(app)
    assert "./explore?run=old&label=judge%3A+Lost%3F%3Dyes" in addresses(app)


def test_a_refusal_is_a_sentence(open_app, workspace, server):
    server.respond = lambda request: failure(401)

    app = start(filled_in(open_app(workspace, "judge"), server))

    assert "wants a key" in words(app)
    assert not app.exception


def test_a_server_open_to_others_offers_no_endpoint(open_app, workspace, monkeypatch):
    monkeypatch.setattr(session, "is_local", lambda: False)

    app = open_app(workspace, "judge")

    assert "cannot be started from it" in words(app)
    assert "judge-url" not in [box.key for box in app.text_input]


def test_a_trajectory_shows_its_judgements_as_text(open_app, workspace, server):
    server.script = [answer(reason="<img src=x> is odd"), completion("Who knows?")]
    judge(workspace, server, SATISFACTION, ROOT_CAUSE)
    first = Judgements(workspace).everything()[0].trajectory_id

    app = open_app(workspace, "trajectory", id=first, tab="Judge")

    for phrase in (
        "A model's judgement",
        "8 of 10",
        "<img src=x> is odd",
        "not judged",
        "Who knows?",
    ):
        assert phrase in words(app)
    assert "<img src=x>" not in html_of(app)
    assert f"./trajectory?id={first}&message=1" in addresses(app)

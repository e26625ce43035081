"""From requests to trajectories, with the clock in the test's hand."""

import asyncio
import json
import time

import httpx2 as httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.imports import load, saved
from tests.support.otlp import export, turn
from workbench.importers.base import limits
from workbench.importers.base.options import ImportOptions
from workbench.live.importing import Importer
from workbench.live.receiving import Receiver
from workbench.live.settings import Listening
from workbench.live.spool import Spool
from workbench.store.workspace import Workspace

KEY = "sk-" + "a1B2" * 8
EARLIER = [{"role": "user", "content": "Yes."}, {"role": "assistant", "content": "Done."}]


class Live:
    def __init__(self, path, **options):
        self.workspace, self.spool = Workspace(path), Spool(path)
        chosen = Listening(options=ImportOptions(**options))
        self.importer = Importer(self.workspace, self.spool, chosen)
        self._transport = httpx.ASGITransport(Receiver(self.spool, chosen, print).app)

    def send(self, body, path="/v1/traces"):
        client = httpx.AsyncClient(transport=self._transport, base_url="http://127.0.0.1")
        body = export(body) if isinstance(body, list) else body
        assert asyncio.run(client.post(path, json=body)).status_code == 200

    def after(self, seconds=11):
        """What the store holds once so long has passed."""
        now = time.time() + seconds
        self.importer.tidy(now)
        while self.importer.step(now):
            pass
        self.importer.tidy(now)
        return list(self.workspace.snapshot().select().scan()) if self.workspace.runs() else []


@pytest.fixture
def live(tmp_path):
    return Live(tmp_path)


def said(stored):
    return [(m.role, m.content) for m in stored.logged.messages if m.content]


def test_a_trace_is_imported_once_it_is_quiet_into_its_services_run(live):
    live.send(turn(1))
    live.send(export([{**turn(2)[3], "attributes": []}], "gateway"))

    assert live.after(1) == []
    (stored,) = live.after()
    assert [run.name for run in live.workspace.runs()] == ["marina"]
    assert [(call.name, call.result) for call in stored.logged.calls] == [("book", "Booked.")]


@settings(max_examples=6, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.permutations([*range(8), 1, 7]), st.sets(st.integers(0, 9), max_size=3))
def test_spans_in_any_order_late_or_twice_make_the_same_conversation(
    tmp_path_factory, order, pauses
):
    spans = [*turn(1, "Yes.", session="s"), *turn(2, "Yes.", session="s")]
    whole, pieces = (Live(tmp_path_factory.mktemp("live")) for _ in range(2))
    whole.send(spans)
    for step, index in enumerate(order):
        pieces.send([spans[index]])
        if step in pauses:
            pieces.after()

    (expected,), (stored,) = whole.after(), pieces.after()

    assert stored.logged == expected.logged
    assert said(stored) == [("user", "Yes."), ("assistant", "Done.")] * 2


def test_a_link_follows_a_trace_into_the_session_that_its_last_span_names(live):
    live.send([*turn(1, session="s"), *turn(2, "And 5.", session="s")[:2]])
    early = {stored.logged.under_way: stored.id for stored in live.after()}

    live.send(turn(2, "And 5.", session="s")[2:])

    (stored,) = live.after()
    assert not stored.logged.under_way
    assert {live.workspace.snapshot().load(key).id for key in early.values()} == {stored.id}


def test_a_trace_whose_outermost_span_never_comes_is_judged_in_the_end(live):
    live.send(turn(1)[:2])
    assert [stored.logged.under_way for stored in live.after()] == [True]
    assert [stored.logged.under_way for stored in live.after(700)] == [False]


def test_the_spool_is_cleared_and_a_conversation_still_goes_on(live):
    live.send(turn(1, "Yes.", session="s"))
    (first,) = live.after(700)
    assert live.spool.pieces(f"{1:032x}") == []

    live.send(turn(1, "Yes.", session="s"))
    assert [stored.id for stored in live.after(700)] == [first.id]
    live.send(turn(2, "Yes.", EARLIER, session="s"))

    (stored,) = live.after(700)
    assert said(stored) == [("user", "Yes."), ("assistant", "Done.")] * 2
    assert [call.result for call in stored.logged.calls] == ["Booked."] * 2


def test_a_tools_span_that_comes_after_the_spool_was_cleared_answers_its_call(live):
    spans = turn(1)
    live.send([spans[0], spans[3]])
    live.after(700)
    live.send([spans[1]])
    assert [[c.result for c in stored.logged.calls] for stored in live.after(700)] == [["Booked."]]


def test_a_step_that_was_cut_off_after_storing_counts_nothing_twice(live, monkeypatch):
    live.send(turn(1, session="s"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(live.spool, "imported", lambda *_: 1 / 0)
        live.after()
    assert [len(stored.logged.calls) for stored in live.after()] == [1]


def test_what_is_past_a_limit_stands_alone_or_is_set_aside(live, monkeypatch):
    monkeypatch.setattr(limits, "CALLS", 1)
    live.send(turn(1, session="s"))
    live.after()
    live.send(turn(2, session="s"))
    assert len(live.after()) == 2

    monkeypatch.setattr(limits, "CALLS", 0)
    live.send(turn(3))
    assert len(live.after()) == 2
    assert "limit" in json.loads((live.spool.folder / "set-aside.jsonl").read_text())["cause"]


def test_log_records_join_their_span(live):
    body = {"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": "Hello."}}]}}
    span = turn(1)[0]
    record = {key: span[key] for key in ("traceId", "spanId")} | {
        "eventName": "gen_ai.user.message",
        "body": body,
    }
    span["attributes"] = [pair for pair in span["attributes"] if "input" not in pair["key"]]
    live.send({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}, "/v1/logs")
    live.send([span])
    assert [said(stored) for stored in live.after()] == [[("user", "Hello.")]]


def test_secrets_are_masked_before_they_reach_the_spool(tmp_path):
    live = Live(tmp_path, mask=True, run="private")
    spans = turn(1, f"My key is {KEY}.", result={"password": "OpenSesameNow", "key": KEY})
    live.send(spans[:2])
    live.send(turn(1, "It is OpenSesameNow.")[2:])

    spooled = json.dumps(live.spool.pieces(f"{1:032x}"))
    (stored,) = live.after()

    assert KEY not in spooled and "OpenSesameNow" not in spooled
    mask = stored.logged.messages[0].content.removeprefix("My key is ").rstrip(".")
    assert mask.startswith("[masked") and json.loads(stored.logged.calls[0].result)["key"] == mask
    assert [run.name for run in live.workspace.runs()] == ["private"]


def test_files_can_be_masked_too(tmp_path):
    log = saved(tmp_path / "a.jsonl", json.dumps(export(turn(1, KEY))) + f"\n{KEY}\n")
    result = load(log, mask=True)
    assert (result.trajectories[0].messages[0].content, result.bad[0].text) == ("[masked]",) * 2

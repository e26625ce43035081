"""The listener as a process of its own, with a real HTTP server and real exporters."""

import gzip
import http.client
import json
import os
import shlex
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTracePartialSuccess

from tests.support.otlp import eventually, export, listening, post, turn
from tests.test_docs import ROOT, blocks
from workbench.errors import WorkbenchError
from workbench.live.service import Listener
from workbench.live.settings import Listening
from workbench.store.workspace import Workspace

PROTOBUF = {"Content_Type": "application/x-protobuf"}


def stored(path):
    workspace = Workspace(path)
    return list(workspace.snapshot().select().scan()) if workspace.runs() else []


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    flags = ("--port", 0, "--max-body-mb", 0.1, "--workspace", tmp_path_factory.mktemp("live"))
    with listening("listen", *flags) as process:
        yield process.port


@pytest.mark.parametrize(
    ("status", "body", "details"),
    [
        (200, {}, {}),
        (200, b"", PROTOBUF | {"path": "/v1/logs"}),
        (200, gzip.compress(b"{") + gzip.compress(b"}"), {"Content_Encoding": "gzip"}),
        (400, b"{", {}),
        (400, {"spans": []}, {}),
        (400, b"[" * 5000, {}),
        (400, b"\xff\xff", PROTOBUF),
        (400, gzip.compress(b"{}")[:-4], {"Content_Encoding": "gzip"}),
        (403, {}, {"Origin": "https://example.org"}),
        (403, {}, {"Host": "rebound.example.org"}),
        (200, {}, {"path": "/v1/metrics"}),
        (404, {}, {"path": "/"}),
        (405, b"", {"method": "OPTIONS"}),
        (413, gzip.compress(b" " * 2**24), {"Content_Encoding": "gzip"}),
        (415, {}, {"Content_Type": "text/plain"}),
        (415, {}, {"Content_Encoding": "br"}),
    ],
    ids=lambda value: str(value) if isinstance(value, int) else "",
)
def test_statuses(port, status, body, details):
    assert post(port, body, **details).status == status


def test_a_large_body_is_refused_before_it_is_sent(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(
        "POST",
        "/v1/traces",
        headers={"Content-Length": str(2**30), "Content-Type": "application/x-protobuf"},
    )
    answer = connection.getresponse()
    assert answer.status == 413
    assert "limit" in ExportTracePartialSuccess.FromString(answer.read()).error_message
    connection.close()


def test_spans_without_ids_are_a_partial_success(port):
    answer = post(port, export([{"name": "lost"}]))
    assert json.loads(answer.body)["partialSuccess"]["rejectedSpans"] == "1"


def test_what_is_refused_or_ignored_is_said_once(tmp_path):
    lines = []
    with Listener(Workspace(tmp_path), Listening(port=0), lines.append) as listener:
        for _ in range(2):
            post(listener.port, {"resourceMetrics": []}, path="/v1/metrics")
            post(listener.port, b"{")
            with socket.create_connection(("127.0.0.1", listener.port)) as connection:
                connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
                connection.recv(1)
    metrics, refused, grpc = lines
    assert ("Metrics are ignored" in metrics, "(400)" in refused) == (True, True)
    assert "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf" in grpc


def test_beyond_loopback_it_needs_a_token(tmp_path):
    with pytest.raises(WorkbenchError, match="needs --token"):
        Listener(Workspace(tmp_path), Listening(host="0.0.0.0"), print)


def test_a_token_a_full_queue_and_a_kill_lose_nothing_that_was_acknowledged(tmp_path):
    flags = ("listen", "--port", 0, "--workspace", tmp_path, "--token", "open-1")
    sent = {"Authorization": "Bearer open-1"}
    with listening(*flags, "--max-queue-mb", 0.001, "--quiet-seconds", 50) as process:
        assert post(process.port, export(turn(1)), Authorization="Bearer wrong").status == 401
        assert post(process.port, export(turn(2)), **sent).status == 200
        full = post(process.port, export(turn(3)), **sent)
        assert (full.status, full.headers["Retry-After"]) == (429, "2")
        process.kill()
    with listening(*flags, "--quiet-seconds", 50) as process:
        for trace in (2, 4):
            assert post(process.port, export(turn(trace)), **sent).status == 200

    assert process.returncode == 0
    assert [(int(s.logged.task_id, 16), len(s.logged.calls)) for s in stored(tmp_path)] == [
        (2, 1),
        (4, 1),
    ]


def test_the_manual_takes_a_framework_user_to_a_first_diagnosis(tmp_path):
    page = ROOT / "docs" / "live.md"
    serve, send, look = blocks(page, "sh")
    (tmp_path / "agent.py").write_text(blocks(page, "python")[0])
    flags = (*shlex.split(serve)[1:], "--listen-port", 0, "--no-browser")

    with listening(*flags, cwd=tmp_path) as process:
        variables = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{process.port}",
            "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        }
        shell = partial(
            subprocess.check_output, shell=True, cwd=tmp_path, env=os.environ | variables
        )
        shell(send)
        (found,) = eventually(lambda: stored(tmp_path / ".workbench"))
        seen = shell(look).decode()

    assert [f.mode for f in found.diagnosis.findings if f.severity == "decisive"] == [
        "false_success_claim"
    ]
    assert "cancel_booking" in seen

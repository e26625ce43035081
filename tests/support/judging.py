"""A scripted OpenAI-compatible server on loopback, and small runs for it to judge."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

EVERY_ANSWER = {
    "reason": "It looks fine.",
    "messages": [1],
    "score": 8,
    "correct": "yes",
    "answer": "yes",
    "owner": "agent",
    "quote": "send_parcel",
    "cause": "Sent the parcel to another town than the one asked for",
    "fix": "Have it repeat the address before it sends.",
    **dict.fromkeys(
        ("task_completion", "tool_use", "result_reading", "efficiency", "groundedness"), 2
    ),
}


class Response(NamedTuple):
    status: int
    body: str
    headers: tuple = ()


class Received(NamedTuple):
    body: dict
    headers: dict
    path: str

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def quoted(self):
        return self.body["messages"][1]["content"]


def completion(content, finish_reason="stop", **message):
    message |= {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return Response(200, json.dumps({"choices": [choice], "usage": usage}))


def answer(**changes):
    """A reply that satisfies any rubric."""
    return completion(json.dumps(EVERY_ANSWER | changes))


def failure(status, message="No.", code=None, headers=()):
    return Response(status, json.dumps({"error": {"message": message, "code": code}}), headers)


class JudgeServer(ThreadingHTTPServer):
    """Answers from `script` (responses, or functions of the request), and then by `respond`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.received = []
        self.script = []
        self.respond = lambda request: answer()
        self.closing = threading.Event()

    def hang(self, request):
        self.closing.wait()
        return answer()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Received(
            body, {key.lower(): value for key, value in self.headers.items()}, self.path
        )
        self.server.received.append(request)
        try:
            step = self.server.script.pop(0)
        except IndexError:
            step = self.server.respond
        response = step(request) if callable(step) else step
        content = response.body.encode()
        with suppress(ConnectionError):
            self.send_response(response.status)
            for header in (("Content-Type", "application/json"), *response.headers):
                self.send_header(*header)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def judge_server():
    with JudgeServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def parcel_run(count, failing=(), **fields):
    """Tasks t0, t1, ... in which a parcel is sent; the failing ones send it to the wrong town."""
    return [_parcel(number, number not in failing) | fields for number in range(count)]


def _parcel(number, success):
    wanted = {"parcel": f"P-{number}", "town": "Leeds"}
    used = wanted if success else wanted | {"town": "York"}
    call = {"id": "c", "function": {"name": "send_parcel", "arguments": json.dumps(used)}}
    return {
        "task_id": f"t{number}",
        "success": success,
        "messages": [
            {"role": "user", "content": f"Send parcel P-{number} to Leeds."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "Accepted."},
            {"role": "assistant", "content": f"It is on its way to {used['town']}."},
        ],
        "expected_tool_calls": [{"name": "send_parcel", "arguments": wanted}],
    }


def by_town(right, wrong):
    """Respond with one set of answers where the parcel went to Leeds, and another elsewhere."""
    return lambda request: answer(**(wrong if "York" in request.quoted else right))

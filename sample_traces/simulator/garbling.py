"""Ways to get the form of a call wrong. Each returns None for a call that leaves no room for it."""

import json
from collections.abc import Callable

from sample_traces.simulator.conversation import Request

_OTHER_VERBS = {"search": "find", "list": "get", "get": "fetch", "book": "reserve", "read": "get",
                "create": "add", "change": "update", "close": "complete"}  # fmt: skip
_OTHER_NAMES = {"name": "query", "date": "day", "departure": "departure_date", "body": "message",
                "boat_id": "vessel_id", "member_id": "user_id", "to": "recipient"}  # fmt: skip


def _tool_name(request: Request) -> Request | None:
    verb, _, noun = request.tool.partition("_")
    return request._replace(tool=f"{_OTHER_VERBS[verb]}_{noun}") if verb in _OTHER_VERBS else None


def _argument_name(request: Request) -> Request | None:
    wrong = next((key for key in request.arguments if key in _OTHER_NAMES), None)
    if wrong is None:
        return None
    renamed = {_OTHER_NAMES[k] if k == wrong else k: v for k, v in request.arguments.items()}
    return request._replace(arguments=renamed)


def _argument_type(request: Request) -> Request | None:
    for key, value in request.arguments.items():
        if not isinstance(value, str):
            return request._replace(arguments=request.arguments | {key: json.dumps(value)})
    return None


def _bad_json(request: Request) -> Request:
    return request._replace(text=json.dumps(request.arguments, ensure_ascii=False)[:-1] + ",")


GARBLINGS: dict[str, Callable[[Request], Request | None]] = {
    "tool_name": _tool_name,
    "argument_name": _argument_name,
    "argument_type": _argument_type,
    "bad_json": _bad_json,
}

"""Sends prompts through the official client, and sorts out what to do about each kind of error."""

import json
import os
import random
import threading
import time
from typing import Any, NamedTuple

import openai

from workbench.errors import WorkbenchError
from workbench.judge.job import KEY_VARIABLE, Endpoint
from workbench.judge.prompts import Prompt
from workbench.masking import mask_text

_REPLY_TOKENS = 2048
_LONGEST_DELAY = 120.0
_DETAIL_LENGTH = 200
_SHORTEST_SECRET = 6
"""Local servers take stand-ins such as "x", and masking one would garble every reply."""


class NoReplyError(Exception):
    """One request got no reply. Others still may."""


class Completion(NamedTuple):
    """A reply, and the tokens that the server says it took."""

    text: str
    input_tokens: int | None
    output_tokens: int | None


class Client:
    """A connection that several threads share.

    It retries by itself, where the library could, so that one rate limit holds back every thread
    and `stop` ends a wait at once.
    """

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint, self._model = endpoint, model
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise WorkbenchError(f"{KEY_VARIABLE} holds characters that no key has.")
        self._settings: dict[str, Any] = {"temperature": 0, "max_tokens": _REPLY_TOKENS}
        self._stopped = threading.Event()
        self._resume_at = 0.0
        self._reached = False
        self._openai = openai.OpenAI(
            base_url=endpoint.base_url,
            # The library insists on a key, and local servers need none.
            api_key=self._key or "none",
            timeout=endpoint.timeout,
            max_retries=0,
            # Logs go to the named host only: no redirect, and no proxy on the way to this machine.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not endpoint.local
            ),
        )

    def stop(self) -> None:
        """Send nothing more. Requests that are under way still get their replies."""
        self._stopped.set()

    def close(self) -> None:
        """Close the connections."""
        self._openai.close()

    def complete(self, prompt: Prompt) -> Completion | None:
        """Get a reply; None if stopped first.

        Raises `NoReplyError` if this request failed, and `WorkbenchError` if every one would.
        """
        delay = 0.0
        for attempt in range(self._endpoint.retries + 1):
            if self._stopped.wait(max(delay, self._resume_at - time.monotonic())):
                return None
            try:
                return self._send(prompt)
            except (openai.APIStatusError, openai.APIConnectionError) as error:
                problem = self._explain(error, attempt)
                delay = self._back_off(error, attempt)
        raise NoReplyError(problem)

    def _send(self, prompt: Prompt) -> Completion:
        settings = dict(self._settings)
        try:
            response = self._openai.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                **settings,
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            # Reasoning models refuse these settings, and name the one that they refuse.
            refused = next((name for name in settings if name in error.message), None)
            if refused is None:
                raise
            self._settings.pop(refused, None)
            return self._send(prompt)
        self._reached = True
        return self._completion(response.text)

    def _completion(self, body: str) -> Completion:
        """Read the body by hand: the library does not check it, and servers send odd ones."""
        try:
            decoded = json.loads(body)
            content = decoded["choices"][0]["message"].get("content")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise NoReplyError("the server's answer was not a chat completion") from None
        if isinstance(content, list):
            content = "".join(str(p.get("text", "")) for p in content if isinstance(p, dict))
        usage = decoded["usage"] if isinstance(decoded.get("usage"), dict) else {}
        counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
        sent, received = (count if isinstance(count, int) else None for count in counts)
        return Completion(self._redact(content if isinstance(content, str) else ""), sent, received)

    def _explain(self, error: openai.APIError, attempt: int) -> str:
        """Describe an error that another try may cure, and raise any other."""
        if isinstance(error, openai.APITimeoutError):
            return f"no reply came within {self._endpoint.timeout:g} s"
        if not isinstance(error, openai.APIStatusError):
            if attempt and not self._reached:
                raise WorkbenchError(
                    f"Could not connect to {self._endpoint.host}; check the base URL, and that "
                    "the server is running."
                ) from None
            return "the connection failed"
        self._reached = True
        status = error.status_code
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        said = " ".join(self._redact(str(detail or error.message)).split())[:_DETAIL_LENGTH]
        problem = f"HTTP {status}: {mask_text(said).rstrip('.')}"
        if fatal := self._fatal(status, error.code, problem):
            self.stop()
            raise WorkbenchError(f"{self._endpoint.host} {fatal}.") from None
        if status in (408, 409, 429) or status >= 500:
            return problem
        raise NoReplyError(problem) from None

    def _fatal(self, status: int, code: str | None, problem: str) -> str | None:
        if status in (401, 403):
            # Servers quote part of a key that they refuse, so their words are left out.
            if self._key:
                return f"refused the key in {KEY_VARIABLE} (HTTP {status})"
            return f"wants a key, and {KEY_VARIABLE} is not set (HTTP {status})"
        if status == 402 or code == "insufficient_quota":
            return f"says that the account has no credit left ({problem})"
        if status in (404, 405):
            return f"knows no such path or model; check the base URL and the model ({problem})"
        if 300 <= status < 400:
            return f"redirects elsewhere (HTTP {status}); give the final address as the base URL"
        return None

    def _back_off(self, error: openai.APIError, attempt: int) -> float:
        delay = self._endpoint.first_delay * 2**attempt * random.uniform(0.75, 1)
        if isinstance(error, openai.APIStatusError):
            asked = error.response.headers.get("retry-after", "")
            if asked.replace(".", "", 1).isdecimal():
                delay = max(delay, float(asked))
        delay = min(delay, _LONGEST_DELAY)
        if isinstance(error, openai.RateLimitError):
            self._resume_at = max(self._resume_at, time.monotonic() + delay)
        return delay

    def _redact(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

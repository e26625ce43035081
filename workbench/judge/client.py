"""Sends prompts through the official client, and sorts out what to do about each kind of error."""

import json
import os
import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import openai

from workbench.errors import WorkbenchError
from workbench.judge.job import KEY_VARIABLE, Endpoint
from workbench.judge.prompts import Prompt
from workbench.masking import mask_text

_LONGEST_DELAY = 120.0
_DETAIL_LENGTH = 200
_LIMITS = ("max_tokens", "max_completion_tokens")
_SHORTEST_SECRET = 6
"""Local servers take stand-ins such as "x", and masking one would garble every reply."""
_ABOUT_THE_FORMAT = re.compile(
    r"response.?format|schema|json.?(?:object|mode)|structured|grammar|guided"
    r"|(?:unknown|unrecogni[sz]ed|unexpected|extra) (?:\w+ )?(?:field|input|param|argument|key)",
    re.IGNORECASE,
)
SHORTEN = "the request is too long for the model, so lower --max-chars or --max-tokens"
# No tokenizer gets more than this from ordinary text. Ollama cuts a prompt to half its context or
# less, and no context is so small as to cut a short one.
_MOST_CHARACTERS_A_TOKEN = 7
_NEVER_CUT = 6_000
_FILLER = re.compile(r"(.{1,20}?)\1{2,}", re.DOTALL)
_TOO_LONG = re.compile(r"context|too (?:long|large)|at most|exceed", re.IGNORECASE)


class NoReplyError(Exception):
    """One request got no reply. Others still may."""


class Completion(NamedTuple):
    """A reply, and the tokens that the server says it took."""

    text: str
    input_tokens: int | None
    output_tokens: int | None
    problem: str = ""
    """Why the server's own account rules it out: it was cut off, filtered or refused."""


def _count(usage: Any, key: str) -> int | None:
    found = usage.get(key) if isinstance(usage, dict) else None
    return found if isinstance(found, int) else None


def _advised(problem: str, status: int = 200) -> str:
    """A refusal, with the remedy if it is one for length."""
    about_length = _TOO_LONG.search(problem) and not re.search(
        r"\brate|quota|deadline", problem, re.I
    )
    return f"{problem}; {SHORTEN}" if status == 413 or about_length else problem


def _was_cut(prompt: Prompt, counted: int) -> bool:
    """Whether a server counted far fewer tokens than were sent. Repeats take next to none."""
    size = len(_FILLER.sub(r"\1", prompt.system + prompt.user))
    return size > max(_NEVER_CUT, counted * _MOST_CHARACTERS_A_TOKEN)


def _asked_delay(headers: Mapping[str, str]) -> float:
    """The seconds that a server asks for, in any of three spellings; 0 if it asks for none."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (asked := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(asked) * unit
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return 0.0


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
        self._refused: set[str] = set()
        self._retries: dict[int, str] = {}
        self._stopped = threading.Event()
        self._resume_at = 0.0
        self._reached = False
        self._openai = openai.OpenAI(
            base_url=endpoint.root,
            default_query=endpoint.query,
            # Azure takes a key in this header, and a token in the usual one.
            default_headers={"api-key": self._key} if endpoint.query and self._key else None,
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
        try:
            return self._persist(prompt)
        finally:
            self._retries.pop(threading.get_ident(), None)

    def retrying(self) -> str:
        """Which request is being tried again and why; empty if none is."""
        return next(iter(self._retries.copy().values()), "")

    def _persist(self, prompt: Prompt) -> Completion | None:
        delay, tries = 0.0, self._endpoint.retries + 1
        for attempt in range(tries):
            if self._stopped.wait(max(delay, self._resume_at - time.monotonic())):
                return None
            try:
                return self._send(prompt)
            except (openai.APIStatusError, openai.APIConnectionError) as error:
                problem = self._explain(error, attempt)
                delay = self._back_off(error, attempt)
            if attempt + 1 < tries:
                self._retries[threading.get_ident()] = (
                    f"Trying again in {delay:.0f} s (try {attempt + 2} of {tries}): {problem}."
                )
        raise NoReplyError(problem)

    def _send(self, prompt: Prompt) -> Completion:
        settings = self._settings(prompt)
        try:
            response = self._openai.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                **settings,
            )
        except openai.APIStatusError as error:
            refused = self._refused_setting(error, settings)
            if refused is None:
                raise
            self._refused.add(refused)
            return self._send(prompt)
        self._reached = True
        reply = self._completion(response.text, limited=bool(settings.keys() & _LIMITS))
        if reply.input_tokens and _was_cut(prompt, reply.input_tokens):
            return reply._replace(
                problem="the server read only part of the prompt; raise its context (for Ollama, "
                "OLLAMA_CONTEXT_LENGTH) or lower --max-chars, and add --retry"
            )
        return reply

    def _settings(self, prompt: Prompt) -> dict[str, Any]:
        """For each setting, the best form that the server has not refused."""

        def best(*forms: str) -> str | None:
            return next((form for form in forms if form not in self._refused), None)

        settings: dict[str, Any] = {"temperature": 0} if best("temperature") else {}
        if limit := best(*_LIMITS):
            settings[limit] = self._endpoint.reply_tokens
        if form := best("json_schema", "json_object"):
            schema = {"name": "judgement", "strict": True, "schema": prompt.schema}
            details = {"json_schema": schema} if form == "json_schema" else {}
            settings["response_format"] = {"type": form, **details}
        return settings

    def _refused_setting(self, error: openai.APIStatusError, sent: dict[str, Any]) -> str | None:
        """Servers name the setting that they refuse, in an error of almost any status."""
        if error.status_code not in (400, 415, 422, 500, 501):
            return None
        said = error.message
        # "max_tokens is too large" is no refusal of limits, and without one a reply has no bound.
        names = ("temperature",) if _TOO_LONG.search(said) else ("temperature", *_LIMITS)
        if named := next((name for name in names if name in sent and name in said), None):
            return named
        if "response_format" in sent and _ABOUT_THE_FORMAT.search(said):
            return str(sent["response_format"]["type"])
        return None

    def _completion(self, body: str, limited: bool) -> Completion:
        """Read the body by hand: the library does not check it, and servers send odd ones."""
        try:
            decoded = json.loads(body)
            if (error := decoded.get("error")) and not decoded.get("choices"):
                said = error.get("message", error) if isinstance(error, dict) else error
                raise NoReplyError(
                    _advised(f"the server answered with an error: {self._quote(said)}")
                )
            choice = decoded["choices"][0]
            content, refusal = (choice["message"].get(key) for key in ("content", "refusal"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise NoReplyError("the server's answer was not a chat completion") from None
        if isinstance(content, list):
            parts = [part for part in content if isinstance(part, dict)]
            refusal = refusal or "".join(str(part.get("refusal") or "") for part in parts)
            content = "".join(str(part.get("text", "")) for part in parts)
        text, problem = content if isinstance(content, str) else "", ""
        if refusal and isinstance(refusal, str):
            text, problem = refusal, "the model refused"
        elif choice.get("finish_reason") == "content_filter":
            problem = "the server's content filter stopped the reply"
        elif choice.get("finish_reason") == "length":
            # What stands before the cut may be a draft, however valid it looks.
            problem = self._cut_off(text, limited)
        usage = decoded.get("usage")
        counts = (_count(usage, "prompt_tokens"), _count(usage, "completion_tokens"))
        return Completion(self._redact(text), *counts, problem)

    def _cut_off(self, text: str, limited: bool) -> str:
        thinking = not text.strip() or ("<think>" in text and "</think>" not in text)
        what = "the model's reasoning used up" if thinking else "the reply was cut off at"
        if not limited:
            return f"{what} the server's limit on tokens"
        limit = self._endpoint.reply_tokens
        return f"{what} the limit of {limit:,} tokens; raise --max-tokens and add --retry"

    def _explain(self, error: openai.APIError, attempt: int) -> str:
        """Describe an error that another try may cure, and raise any other."""
        if isinstance(error, openai.APITimeoutError):
            return f"the request timed out after {self._endpoint.timeout:g} s"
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
        problem = f"HTTP {status}: {self._quote(detail or error.message)}"
        if fatal := self._fatal(status, error.code, problem):
            self.stop()
            raise WorkbenchError(f"{self._endpoint.host} {fatal}.") from None
        if status in (408, 409, 429) or status >= 500:
            return problem
        raise NoReplyError(_advised(problem, status)) from None

    def _quote(self, said: object) -> str:
        line = " ".join(self._redact(str(said)).split())[:_DETAIL_LENGTH]
        return mask_text(line).rstrip(".")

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
            delay = max(delay, _asked_delay(error.response.headers))
        delay = min(delay, _LONGEST_DELAY)
        if isinstance(error, openai.RateLimitError):
            self._resume_at = max(self._resume_at, time.monotonic() + delay)
        return delay

    def _redact(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

"""A message as a reader sees it, and whether a quote stands in it."""

import json
import re

from classifiers.records import Call, Trajectory
from workbench.masking import mask, secrets_in

LONGEST = {"cause": 300, "quote": 500, "fix": 500, "by": 200}
"""The most characters in each text of a reading."""

# A reader may have seen the text as JSON, wrapped, or with other quotation marks.
_SPELLING = re.compile(r"""\\[nrt]|[\s\\"'`‘’“”*]""")
_MASK = re.compile(r"\[masked(?: \d+)?\]")
_CUT = re.compile(r"^(?:…|\.\.\.)|(?:…|\.\.\.)$")
_SHORTEST = 4


def call_text(call: Call) -> str:
    """A call with its arguments."""
    return f"{call.name}({call.raw or json.dumps(call.arguments, ensure_ascii=False)})"


def message_texts(log: Trajectory) -> list[str]:
    """All that each message holds: its reasoning, text, calls and the results that it carries."""
    parts = [
        [f"(thinks) {message.reasoning}" * bool(message.reasoning), message.content]
        for message in log.messages
    ]
    for call in log.calls:
        parts[call.message].append(call_text(call))
        place = call.message if call.result_message is None else call.result_message
        parts[place].append(call.result or "")
    return ["\n".join(filter(None, some)) for some in parts]


def quote_fault(log: Trajectory, message: int, quote: str) -> str | None:
    """Why a quote cannot stand for a message; None if it can."""
    texts = message_texts(log)
    if not 0 <= message < len(texts):
        return f"There is no message {message}; they run from 0 to {len(texts) - 1}."
    wanted = _bare(_CUT.sub("", quote.strip()))
    if _MASK.search(quote):
        texts = mask(texts, secrets_in(log.calls))
    own = _bare(texts[message])
    if len(wanted) < _SHORTEST and wanted != own:
        return f"The quote is too short to show anything; copy a phrase from message {message}."
    if wanted in own:
        return None
    others = [str(at) for at, text in enumerate(texts) if wanted in _bare(text)]
    advice = "Copy one unbroken stretch of it, word for word."
    if others:
        advice = f"It stands in message {', '.join(others[:5])}."
    return f"The quote does not stand in message {message}. {advice}"


def _bare(text: str) -> str:
    return _SPELLING.sub("", _MASK.sub("[masked]", text)).casefold()

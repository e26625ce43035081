"""What a log says about a message beside its text: tokens, time, author and how it ended."""

from collections.abc import Iterable, Sequence
from typing import Any

from classifiers.records import Message, Role, Usage
from workbench.importers.base.shapes import Json, dig, first, fold, word
from workbench.importers.base.values import as_number, moment, total
from workbench.importers.dialects.conversation import Conversation

_INPUT_COUNTS = ("prompttokens", "inputtokens", "prompttokencount", "input", "requesttokens")
_OUTPUT_COUNTS = (
    "completiontokens",
    "outputtokens",
    "candidatestokencount",
    "output",
    "responsetokens",
)
# Anthropic and Inspect count cached tokens apart from the rest of the input.
_CACHE_COUNTS = (
    "cachecreationinputtokens",
    "cachereadinputtokens",
    "cachewriteinputtokens",
    "inputtokenscacheread",
    "inputtokenscachewrite",
)
_PLAIN_PAIRS = (("prompt_tokens", "completion_tokens"), ("input", "output"))
_USAGE_KEYS = ("usage", "usagemetadata", "modelsusage", "tokenusage")
_TIME_KEYS = ("timestamp", "createdat", "createtime")
_REASON_KEYS = ("finishreason", "stopreason", "donereason")
_DETAILS = frozenset(
    {
        *_USAGE_KEYS,
        *_TIME_KEYS,
        *_REASON_KEYS,
        "responsemetadata",
        "modelname",
        "incompletedetails",
        "started",
        "seconds",
    }
)
_AT_THE_LIMIT = frozenset({"length", "maxtokens", "maxoutputtokens", "modellength"})


def read_usage(blocks: Iterable[Any], cost: Any = None, seconds: Any = None) -> Usage:
    """Add up the token counts of several responses."""
    counts = [_tokens(block) for block in blocks if isinstance(block, dict)]
    inputs, outputs = (total(count[side] for count in counts) for side in (0, 1))
    return Usage(inputs, outputs, as_number(cost), as_number(seconds))


def _tokens(block: Json) -> tuple[int | None, int | None]:
    """One response's input, cached tokens included, and its output, with its reasoning."""
    for read, written in _PLAIN_PAIRS:
        plain = type(block.get(read)) is int and type(block.get(written)) is int
        if plain and (len(block) == 2 or block.get("total_tokens") == block[read] + block[written]):
            return block[read], block[written]
    count = fold(block)
    inputs = [first(count, *_INPUT_COUNTS)]
    if not _adds_up(count):
        inputs += [count.get(key) for key in _CACHE_COUNTS]
    outputs = [first(count, *_OUTPUT_COUNTS), first(count, "thoughtstokencount", "thoughts")]
    reasoning = dig(
        first(count, "completiontokensdetails", "outputtokensdetails"), "reasoningtokens"
    )
    if reasoning and total([*inputs, *outputs, reasoning]) == count.get("totaltokens"):
        outputs.append(reasoning)  # Most providers count it within the output, and some beside it.
    # Langfuse takes each kind of token, such as reasoning, out of the plain count.
    for side, summed in (("input", inputs), ("output", outputs)):
        if side in count and f"{side}tokens" not in count:
            kinds = (key for key in count if key.startswith(side) and "cost" not in key)
            summed += [count[key] for key in kinds if key != side]
    return total(inputs), total(outputs)


def _adds_up(count: Json) -> bool:
    """Whether input and output make the total, so that the input has its cached tokens in it."""
    parts = total([first(count, *_INPUT_COUNTS), first(count, *_OUTPUT_COUNTS)])
    return parts is not None and parts == count.get("totaltokens")


def usage_of(messages: Sequence[Message], cost: Any = None, seconds: Any = None) -> Usage:
    """Add up the tokens that are noted on some messages."""
    inputs = [m.input_tokens for m in messages if m.input_tokens is not None]
    outputs = [m.output_tokens for m in messages if m.output_tokens is not None]
    counts = (sum(side) if side else None for side in (inputs, outputs))
    return Usage(next(counts), next(counts), as_number(cost), as_number(seconds))


def is_cut_off(holder: Json) -> bool:
    """Whether a folded message, choice or response says that the model hit its output limit."""
    reason = first(holder, *_REASON_KEYS)
    reason = reason or dig(holder, "incompletedetails", "reason")
    return bool(reason) and word(reason).rpartition(".")[2] in _AT_THE_LIMIT


def note_tokens(conversation: Conversation, usage: Any) -> None:
    """Put a response's token counts on the latest message."""
    if isinstance(usage, dict):
        read, written = _tokens(usage)
        conversation.stamp(input_tokens=read, output_tokens=written)


def note_details(conversation: Conversation, message: Json) -> None:
    """Put on the latest message what its folded entry says of tokens, time and its ending."""
    if _DETAILS.isdisjoint(message):
        return
    if conversation.messages[-1].role == "assistant":
        response = fold(message.get("responsemetadata"))
        note_tokens(conversation, first(message, *_USAGE_KEYS) or first(response, *_USAGE_KEYS))
        model = first(response, "modelname", "model") or message.get("modelname")
        conversation.model = conversation.model or (model if isinstance(model, str) else "")
        if is_cut_off(message) or is_cut_off(response):
            conversation.stamp(cut_off=True)
    conversation.logged_at(moment(first(message, *_TIME_KEYS)))
    if "started" in message or "seconds" in message:
        conversation.stamp(
            started=moment(message.get("started")), seconds=as_number(message.get("seconds"))
        )


def named_agent(message: Json, role: Role) -> str | None:
    """The agent that a folded message names. On any other role, `name` is a person or a tool."""
    name = first(message, "agent", "agentname") or (role == "assistant" and message.get("name"))
    return name if isinstance(name, str) and 0 < len(name) <= 100 else None

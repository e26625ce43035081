"""The conversation of a τ²-bench simulation, in which the user may call tools too."""

from collections.abc import Iterator

from classifiers.literals import as_text
from workbench.importers.dialects.conversation import Conversation
from workbench.importers.dialects.fields import Json, fold, objects, word
from workbench.importers.dialects.messages import add_message
from workbench.importers.dialects.parts import error_flag


def simulation_messages(simulation: Json) -> list[Json]:
    """The folded messages of a simulation, or those that a voice run's ticks add up to."""
    return objects(simulation.get("messages")) or list(_spoken(objects(simulation.get("ticks"))))


def read_conversation(messages: list[Json]) -> Conversation:
    """Read the messages. The user's own calls and their results stay text in the user's turns."""
    conversation = Conversation()
    for message in messages:
        if word(message.get("role")) == "tool":
            _add_results(conversation, objects(message.get("toolmessages")) or [message])
        else:
            add_message(conversation, message)
    return conversation


def _add_results(conversation: Conversation, results: list[Json]) -> None:
    by_user = all(word(result.get("requestor")) == "user" for result in results)
    conversation.say("user" if by_user else "tool")
    for result in results:
        if by_user:
            conversation.extend(f"[the user's tool returned] {as_text(result.get('content'))}")
        else:
            conversation.answer(result.get("content"), result.get("id"), error=error_flag(result))


def _spoken(ticks: list[Json]) -> Iterator[Json]:
    """Join each speaker's chunks, a fraction of a second long, into turns."""
    turn: Json = {}
    for piece in (piece for tick in ticks for piece in _pieces(tick)):
        if turn.keys() == piece.keys() == {"role", "content"} and turn["role"] == piece["role"]:
            turn["content"] += piece["content"]
            continue
        if turn:
            yield turn
        turn = piece
    if turn:
        yield turn


def _pieces(tick: Json) -> Iterator[Json]:
    for side, role in (("user", "user"), ("agent", "assistant")):
        if text := as_text(fold(tick.get(f"{side}chunk")).get("content")):
            yield {"role": role, "content": text}
        if calls := tick.get(f"{side}toolcalls"):
            yield {"role": role, "toolcalls": calls}
        for result in objects(tick.get(f"{side}toolresults")):
            yield {**result, "role": "tool", "requestor": role}

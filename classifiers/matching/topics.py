"""Whether a call bears on what the user asked for."""

import re
from bisect import bisect_left

from classifiers.matching.case import Case
from classifiers.operations.effects import verb_family
from classifiers.text.values import argument_values
from classifiers.text.words import name_words, topic_words

# Short requests score lower against a tool's description than another tool's description does.
_REQUEST_ALLOWANCE = 0.15
_COMPARED_TOOLS = 12


def request_text(case: Case) -> str:
    """What is embedded for the request. Figures are masked, so like requests share a vector."""
    messages = case.trajectory.messages
    return _masked(" ".join(messages[turn].content[:600] for turn in case.user_turns[:3])[:600])


def request_before(case: Case, index: int) -> str:
    """The same for what the user had last said when a call was made."""
    turns = case.user_turns[: bisect_left(case.user_turns, case.calls[index].message)][-2:]
    texts = [case.trajectory.messages[turn].content[-600:] for turn in turns]
    # A short turn is an answer or a go-ahead, and the one before it has the request.
    return _masked(" ".join(texts[-1:] if texts and len(texts[-1]) > 80 else texts)[-600:])


def _masked(text: str) -> str:
    return re.sub(r"(?<!\S)[^\s\d]*\d\S*", "#", text)


def better_fit(case: Case, index: int, other: str) -> float:
    """By how much another tool, with its parameters, is closer to the request than a call's."""
    request = request_before(case, index)

    def fit(name: str) -> float:
        signature = case.toolbox.signature(name)
        taken = (" ".join(name_words(one)) for one in (signature.properties if signature else ()))
        return case.meanings.closeness(f"{case.tool_text(name)} Takes {', '.join(taken)}", request)

    return fit(other) - fit(case.calls[index].name)


def subject_of(name: str) -> set[str]:
    """What a tool works on: the words of its name, less the verb that it acts by."""
    words = list(name_words(name))
    local = name_words(name.rpartition(".")[2])
    if local and verb_family(local[0]):
        words.remove(local[0])
    return topic_words(" ".join(words))


def is_on_topic(case: Case, index: int) -> bool:
    """Whether a call is close to the request or to a tool that the task needed.

    The cheap signs come first, since every distinct request that gets further is embedded.
    """
    call, related = case.calls[index], case.context.settings.thresholds.related
    messages = case.trajectory.messages
    asked = " ".join(messages[turn].content for turn in case.user_turns)[:20_000].casefold()
    needed = list(dict.fromkeys(wanted.name for wanted in case.expected))[:_COMPARED_TOOLS]
    if not asked or call.name in needed:
        return True
    values = (value for value in argument_values(call.arguments) if len(value) > 2)
    if any(case.transcript.supplied(v, index).source in ("user", "tool") for v in values):
        return True
    if subject_of(call.name) & topic_words(" ".join((asked, *needed))):
        return True
    if not needed:
        others = dict.fromkeys(other.name for other in case.calls)
        needed = [name for name in others if name != call.name][:_COMPARED_TOOLS]
    waiting = len(case.meanings.pending)
    if max((case.similarity(call.name, name) for name in needed), default=0) >= related:
        return True
    if len(case.meanings.pending) > waiting:
        return True  # Provisional: the tools' vectors may settle it without the request's.
    if not case.expected:
        return not needed  # With no reference this decides only a hint's kind.
    return (
        case.meanings.closeness(case.tool_text(call.name), request_text(case))
        >= related - _REQUEST_ALLOWANCE
    )

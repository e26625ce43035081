"""Agents that act in text: most replies end in one marked shape, and the next turn answers it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from classifiers.records import Call, Message, Trajectory
from classifiers.text.call_syntax.objects import is_answer
from classifiers.text.call_syntax.replies import parse_reply, split_reasoning
from classifiers.text.call_syntax.tags import xml_value
from classifiers.text.call_syntax.written import TextCall, Tools, properties, single_input_call
from classifiers.text.literals import as_text
from workbench.importers.base.shapes import word
from workbench.importers.dialects.text_turns import is_result, without_label

WRITTEN = "call"
"""The mark of a reply that is a call in a known syntax, with nothing around it to say so."""
WHOLE = "reply"
"""The mark of a log whose every reply is an action. Only a user can say that."""

_TAG = re.compile(r"<([^\W\d][\w-]{0,40})(?: [^<>]{0,200})?>(.*?)</\1>", re.DOTALL)
_LABEL = re.compile(
    r"^[ \t>#*]{0,8}([^\W\d][\w]{0,20}(?: [^\W\d]{1,12})?)(?: \d+)?\**[:：]\**(?!//)", re.M
)
_FENCE = re.compile(r"```(?:([\w+-]*)[ \t]*\n)?(.*?)```", re.DOTALL)
_VERB = re.compile(r"\s*([^\W\d][\w.-]*)[:\s]*(.*)", re.DOTALL)
_ACTS = re.compile(
    r"(?:next|tool|my)?(?:act|action|command|cmd|tool|call|execute|exec|run|operation|code)s?"
)
_TALKS = re.compile(
    r"think\w*|thoughts?|reason\w*|plan|notes?|summary|(?:final)?(?:answer|response|reply)|solution"
    r"|observation|memory|reflection|confidence|explanation|sources?|[bip]|em|strong|li|ul|div"
)
_SHELLS = frozenset({"bash", "sh", "shell", "zsh", "console", "terminal"})
_CODE = {"python": "code", "py": "code", "ipython": "code", "javascript": "code", "sql": "query"}
_A_PERSON = re.compile(r"^.{0,80}?\b(?:I|my|me|thanks?|please|can you|now|great)\b|\?\s*$", re.I)
_TAIL = 80
"""Characters that may follow the mark, in a reply that still ends in it."""
_LONGEST = 50_000
_MOST = 0.6


class _Marked(NamedTuple):
    mark: str
    body: str
    prose: str


def find_marks(trajectories: Sequence[Trajectory]) -> tuple[str, ...]:
    """What marks an action in some trajectories of one log; nothing if they show no protocol."""
    if any(call.id for trajectory in trajectories for call in trajectory.calls):
        return ()  # The model has calls of its own.
    answers: dict[str, list[Message]] = defaultdict(list)
    turns = read = 0
    for trajectory in trajectories:
        calling = {call.message for call in trajectory.calls}
        for index, (reply, answer) in enumerate(pairwise(trajectory.messages)):
            if reply.role == "assistant" and answer.role != "assistant":
                turns, read = turns + 1, read + (index in calling)
                if index not in calling and (found := next(_marked(reply.content), None)):
                    answers[found.mark].append(answer)
    marks = Counter({mark: len(got) for mark, got in answers.items() if _is_machine(mark, got)})
    if marks.total() + read < max(2, _MOST * turns):
        return ()
    unanswered = any(call.result is None for t in trajectories for call in t.calls[:-1])
    return tuple(mark for mark, _ in marks.most_common()) or (WRITTEN,) * unanswered


def _is_machine(mark: str, answers: list[Message]) -> bool:
    """A person also answers a reply that ends in a block of code, in their own voice."""
    name = word(mark.strip("<>:`"))
    if _ACTS.fullmatch(name) and name != "code" and mark != WRITTEN:
        return True
    if mark.endswith(":") and len(answers) < 2:
        return False
    spoken = [a for a in answers if not is_result(a) and _A_PERSON.search(a.content.strip()[:2000])]
    return len(spoken) < len(answers) / 3


def with_actions(trajectory: Trajectory, marks: Collection[str]) -> Trajectory:
    """The trajectory with each marked action as a call, and the turn after it as its result."""
    tools = {tool.name: tool for tool in trajectory.catalogue.tools} if trajectory.catalogue else {}
    messages, calls = list(trajectory.messages), []
    made: dict[int, list[Call]] = defaultdict(list)
    for call in trajectory.calls:
        made[call.message].append(call)
    for index, reply in enumerate(messages):
        own = made[index]
        if reply.role == "assistant" and not own and (found := _action(reply.content, marks)):
            written = [c for c in _calls(found, tools) if not _answers(c.name, tools)]
            own = [
                Call(
                    c.name,
                    c.arguments,
                    index,
                    raw=c.raw,
                    parse_error=c.parse_error,
                    agent=reply.agent,
                )
                for c in written
            ]
            prose, thought = split_reasoning(found.prose)
            if own:
                messages[index] = replace(
                    reply, content=prose.strip(), reasoning=reply.reasoning or thought
                )
        answer = messages[index + 1] if index + 1 < len(messages) else reply
        if own and own[-1].result is None and answer.role != "assistant":
            result = without_label(answer.content)
            own = [
                c if c.result is not None else replace(c, result=result, result_message=index + 1)
                for c in own
            ]
            messages[index + 1] = replace(answer, role="tool", content="")
        calls += own
    executed = trajectory.executed or any(call.result is not None for call in calls)
    return replace(trajectory, messages=tuple(messages), calls=tuple(calls), executed=executed)


def _answers(name: str, tools: Tools) -> bool:
    return is_answer(name, tools) or (name not in tools and word(name) == "answer")


def with_types(trajectory: Trajectory) -> Trajectory:
    """The trajectory with the values of its XML-style calls typed by its tools' definitions."""
    tools = {tool.name: tool for tool in trajectory.catalogue.tools} if trajectory.catalogue else {}

    def typed(call: Call) -> Call:
        declared = properties(call.name, tools)
        values = {
            k: xml_value(as_text(v) if v is not None else "null", declared[k])
            for k, v in call.arguments.items()
            if k in declared
        }
        return replace(call, arguments=call.arguments | values)

    return replace(trajectory, calls=tuple(map(typed, trajectory.calls)))


def action_call(text: str, tools: Tools) -> list[TextCall]:
    """The calls of an action: in a known syntax, or else a verb and what follows it."""
    text = text.strip()
    if fenced := _FENCE.fullmatch(text):
        return _calls(_Marked(f"```{fenced[1] or ''}", fenced[2], ""), tools)
    parsed = parse_reply(text, tools).calls
    if parsed and (text[:1] in "{<" or not any(call.parse_error for call in parsed)):
        return list(parsed)
    if not (verb := _VERB.fullmatch(text.strip("`"))):
        return [TextCall("", {}, text, "the action names no tool")]
    rest = verb[2].strip()
    if rest[:1] + rest[-1:] in ("()", "[]", '""') and rest[-1] not in rest[1:-1]:
        rest = rest[1:-1]
    return [single_input_call(verb[1], rest, tools) if rest else TextCall(verb[1], {})]


def _action(text: str, marks: Collection[str]) -> _Marked | None:
    if WHOLE in marks and text.strip():
        return _Marked(WHOLE, text, "")
    # Where tags name the tools, one that the first records did not show is a tool too.
    any_tag = sum(mark.startswith("<") for mark in marks) > 1
    return next(
        (m for m in _marked(text) if m.mark in marks or (any_tag and m.mark[0] == "<")), None
    )


def _marked(text: str) -> Iterator[_Marked]:
    """The ways in which a reply ends in a marked shape, the surest first."""
    text = text.rstrip()
    if len(text) > _LONGEST:
        return
    labels = list(_LABEL.finditer(text))
    acting = [label for label in labels if _ACTS.fullmatch(word(label[1]))]
    tags = (
        [t for t in _TAG.finditer(text) if not _TALKS.fullmatch(word(t[1]))] if "</" in text else []
    )
    for tag in tags[-1:]:
        if _ACTS.fullmatch(word(tag[1])) or len(text) - tag.end() <= _TAIL:
            known = parse_reply(tag[0]).calls
            yield _Marked(
                f"<{tag[1]}>", tag[0] if known else tag[2], text[: tag.start()] + text[tag.end() :]
            )
    for label in acting[-1:]:
        known = parse_reply(text[label.start() :]).calls
        if body := text[label.start() if known else label.end() :].strip():
            yield _Marked(f"{label[1].capitalize()}:", body, text[: label.start()])
    for fence in list(_FENCE.finditer(text))[-1:]:
        if len(text) - fence.end() <= _TAIL:
            yield _Marked(
                f"```{fence[1] or ''}", fence[2], text[: fence.start()] + text[fence.end() :]
            )
    if (reply := parse_reply(text)).calls and not any(call.parse_error for call in reply.calls):
        yield _Marked(WRITTEN, text, reply.prose)
    for label in labels[-1:]:
        body = text[label.end() :].strip()
        if body and "\n" not in body and not _TALKS.fullmatch(word(label[1])):
            yield _Marked(f"{label[1].capitalize()}:", body, text[: label.start()])


def _calls(found: _Marked, tools: Tools) -> list[TextCall]:
    name, body = found.mark.strip("<>:`"), found.body.strip()
    kind = word(name).removeprefix("execute")
    if kind in _SHELLS:
        return [TextCall("bash", {"command": body})]
    if kind in _CODE or (kind in ("code", "") and found.mark[0] == "<"):
        language = kind if kind in _CODE and "py" not in kind else "python"
        return [
            TextCall(language, {_CODE.get(kind, "code"): body.strip("`").removeprefix("python\n")})
        ]
    is_generic = found.mark[0] == "`" or name == WHOLE or _ACTS.fullmatch(word(name))
    if is_generic or body.startswith(f"<{name}"):
        return action_call(body, tools)
    if (inner := _TAG.findall(body)) and not _TAG.sub("", body).strip():
        declared = properties(name, tools)
        return [TextCall(name, {k: xml_value(value, declared.get(k)) for k, value in inner})]
    return [single_input_call(name, body, tools)]

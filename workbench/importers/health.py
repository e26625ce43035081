"""What a trajectory shows of a log that was not understood, or that lacks something."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from classifiers.records import Message, Trajectory
from classifiers.text.call_syntax.replies import parse_reply
from classifiers.text.language import READABLE, language_spoken

_COMMAND = re.compile(
    r"```(?:\w*bash\w*|sh|shell|console|tool_code)\s*\n"
    r"|<(?:execute_\w+|function=|invoke |tool_call>)"
)
_FEWEST_COMMANDS = 2


def with_gaps(trajectory: Trajectory) -> Trajectory:
    """The trajectory with the gaps that its conversation shows, whatever its format."""
    messages, calls = trajectory.messages, trajectory.calls
    if trajectory.gaps or not messages:
        return trajectory
    if not calls:
        return (
            replace(trajectory, gaps=("calls_unread",)) if _ran_commands(messages) else trajectory
        )
    told = trajectory.setup.instructions or trajectory.setup.user_script
    opening = messages[: calls[0].message]
    if trajectory.executed and not told and not any(m.role in ("user", "system") for m in opening):
        return replace(trajectory, gaps=("history_trimmed",))
    return trajectory


def flaws(trajectory: Trajectory) -> list[str]:
    """The names of what is amiss: its gaps, `calls_as_text`, `no_results` and `language:CODE`."""
    found: list[str] = list(trajectory.gaps)
    messages, calls = trajectory.messages, trajectory.calls
    if not (calls or found or trajectory.catalogue) and any(map(_is_call, messages)):
        found.append("calls_as_text")
    # The last reply's calls may have had no time to return, and a benchmark may only score them.
    unanswered = any(c.result is None and c.message < calls[-1].message for c in calls)
    proposed = bool(calls) and not trajectory.executed and not trajectory.references
    if (unanswered and trajectory.executed and "content_off" not in found) or proposed:
        found.append("no_results")
    if (language := language_spoken(messages)) not in READABLE:
        found.append(f"language:{language}")
    return found


def _ran_commands(messages: Sequence[Message]) -> bool:
    """Whether most replies hold a command or a call, and something answered each."""
    answered = [a for a, b in pairwise(messages) if a.role == "assistant" and b.role != "assistant"]
    if len(answered) < _FEWEST_COMMANDS:
        return False
    commands = sum(bool(_COMMAND.search(reply.content)) or _is_call(reply) for reply in answered)
    return commands >= max(_FEWEST_COMMANDS, 0.6 * len(answered))


def _is_call(message: Message) -> bool:
    """Whether a reply is written as a call. One in a fence amid prose is as often a sample."""
    if message.role != "assistant":
        return False
    reply = parse_reply(message.content)
    return any(call.name for call in reply.calls) and not (reply.prose and "```" in message.content)

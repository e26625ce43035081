"""What the logs of coding agents have in common: exit statuses, patches and their own turns."""

import re
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

from workbench.importers.dialects.conversation import Conversation

_EXIT_CODE = re.compile(
    r'\s*(?:<returncode>|\{\s*"returncode":\s*|[Ee]xit ?code:? '
    r"|(?:Chunk ID:.*\n)?(?:Wall time:.*\n)?Process exited with code )(-?\d{1,4})\b"
)
_INSTANCE = re.compile(r"(?>[\w.-]+?__)[\w.-]+-\d+")
_DIFF = re.compile(r"^(?:diff --git |--- \S.*\n\+\+\+ )", re.MULTILINE)
# Coding assistants send these as the user's turns, though no user wrote them.
_OWN_TURN = re.compile(
    r"\s*(?:# AGENTS\.md|This session is being continued from a previous conversation"
    r"|Caveat: The messages below were generated|<(?:environment_context|user_instructions"
    r"|turn_aborted|skill|session_context|hook_context|task-notification|subagent_notification"
    r"|local-command-\w+)\b)"
)
_REMINDER = ("<system-reminder>", "</system-reminder>")
_AFTER_SILENCE = "[Your previous response had no visible output"


def disown_turn(conversation: Conversation) -> None:
    """Make the latest message the system's, if the program sent it in the user's name."""
    latest = conversation.messages[-1]
    if latest.role != "user":
        return
    text = latest.content.strip()
    if text.startswith(_AFTER_SILENCE):
        # The program logs no empty reply, so its complaint about one stands for it.
        conversation.stamp(role="assistant", content="")
    elif is_programs(text):
        conversation.stamp(role="system")


def is_programs(text: str) -> bool:
    """Whether a turn in the user's name is context that the program put there."""
    return bool(_OWN_TURN.match(text)) or _only_reminders(text.strip())


def _only_reminders(text: str) -> bool:
    """A reminder may also stand before or after what the user did write."""
    before, *parts = text.split(_REMINDER[0])
    return (
        bool(parts) and not before and not any(p.partition(_REMINDER[1])[2].strip() for p in parts)
    )


def exit_code_in(result: str) -> int | None:
    """The status that a harness wrote ahead of a command's output. It writes -1 for none."""
    found = _EXIT_CODE.match(result)
    return int(found[1]) if found and found[1] != "-1" else None


def replayed(earlier: Iterable[object], later: Iterable[object]) -> int:
    """How many entries a fork or a resumed session begins with that repeat its parent's."""
    return sum(1 for _ in takewhile(bool, map(eq, earlier, later)))


def suite_of(task_id: str) -> str:
    """`swe-bench` for one of its ids, so that runs of different agents on it pair up."""
    return "swe-bench" if _INSTANCE.fullmatch(task_id) else ""


def patch_in(submission: str, expected: bool = True) -> str | None:
    """The diff in what was submitted. Without one: empty if one was `expected`, and else None."""
    found = _DIFF.search(submission)
    return submission[found.start() :] if found else "" if expected else None

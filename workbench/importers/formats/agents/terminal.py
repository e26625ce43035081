"""Agents that type into a terminal, such as Terminus: their keystrokes, and the screens after."""

import json
import re
from collections.abc import Sequence

from classifiers.text.literals import as_text
from workbench.importers.base.shapes import Json, objects
from workbench.importers.base.values import as_number

TYPING = "bash_command"
FINISHING = "mark_task_complete"
SHARED_SCREEN = "[on the screen that this step's commands share]"
"""The result of a command whose output cannot be told from that of the others."""
_REJECTED = "Previous response had parsing errors"
_HEADING = re.compile(
    r"^(?:Current terminal state|New Terminal Output|Current Terminal Screen):\n", re.MULTILINE
)
_QUESTION = "Are you sure you want to mark the task as complete?"
_PROMPT_END = re.compile(r"[#$%>)] ")
_BARE_PROMPT = re.compile(r"(?:\(\S+\) )?(?:[^\s@]+@[^\s:]+:\S*|\w*sh-[\d.]+)?[#$]")
_LONGEST_PROMPT = 120
_SHORTEST_WRAP = 60
_KEYSTROKES = re.compile(r"""<keystrokes(?: duration=["']([^"'>]*)["'])?>""")


def typed_calls(reply: str, screen: str) -> tuple[str, list[tuple[str, Json]]] | None:
    """The prose and the calls of a reply that was saved as the model wrote it, in JSON or XML.

    None if it is no such reply, or if the harness could not read it and so ran nothing.
    """
    if screen.startswith(_REJECTED) or not ("keystrokes" in reply or "task_complete" in reply):
        return None
    written = _of_xml(reply) if "<commands" in reply else _of_json(reply)
    if written is None:
        return None
    calls = [
        (TYPING, {"keystrokes": as_text(c["keystrokes"]), "duration": as_number(c.get("duration"))})
        for c in objects(written.get("commands"))
        if "keystrokes" in c
    ]
    if as_text(written.get("task_complete")).strip().lower() == "true":
        calls.append((FINISHING, {}))
    said = ((key, as_text(written.get(key.lower())).strip()) for key in ("Analysis", "Plan"))
    return "\n".join(f"{key}: {text}" for key, text in said if text), calls


def _of_json(reply: str) -> Json | None:
    try:
        written, _ = json.JSONDecoder(strict=False).raw_decode(reply, max(reply.find("{"), 0))
    except (ValueError, RecursionError):
        return None
    return written if isinstance(written, dict) and "commands" in written else None


def _of_xml(reply: str) -> Json:
    """The harness takes what stands between the tags as it is, so this is no job for a parser."""
    written: Json = {
        tag: reply.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
        for tag in ("analysis", "plan", "task_complete")
    }
    pieces = _KEYSTROKES.split(reply)
    written["commands"] = [
        {"keystrokes": rest.partition("</keystrokes>")[0], "duration": duration}
        for duration, rest in zip(pieces[1::2], pieces[2::2], strict=True)
    ]
    return written


def split_screen(typed: Sequence[str], screen: str) -> tuple[list[str], str]:
    """What each command printed, and the question that the harness put after the screen.

    A command's output begins after its echo at a prompt. What stands ahead of the first echo
    belongs to the command before it, whose own echo has scrolled away.
    """
    shown, asked, question = _HEADING.sub("", screen).partition(_QUESTION)
    lines = shown.rstrip().split("\n")
    if _BARE_PROMPT.fullmatch(lines[-1]):
        lines.pop()
    echoes: list[tuple[int, int, int]] = []
    for index, keys in enumerate(typed):
        if echo := _echo(keys, lines, echoes[-1][2] if echoes else 0):
            echoes.append((index, *echo))
    outputs = [SHARED_SCREEN] * len(typed)
    ends = [start for _, start, _ in echoes] + [len(lines)]
    for (index, _, after), end in zip(echoes, ends[1:], strict=True):
        outputs[index] = _joined(lines[after:end])
    ahead, first = _joined(lines[: ends[0]]), echoes[0][0] if echoes else len(typed)
    if first:
        outputs[first - 1] = ahead
    elif ahead and typed:  # An earlier step's command was still printing.
        outputs[0] = _joined([ahead, outputs[0]])
    return outputs, asked + question


def _echo(keys: str, lines: list[str], start: int) -> tuple[int, int] | None:
    """The lines on which the shell showed what was typed: the first, and the one after the last."""
    opening = _packed(keys.strip().partition("\n")[0])
    for number in range(start, len(lines)) if opening else ():
        line = lines[number]
        for prompt in _PROMPT_END.finditer(line, 0, _LONGEST_PROMPT):
            shown = _packed(line[prompt.end() :])
            is_wrapped = len(line) >= _SHORTEST_WRAP and shown and opening.startswith(shown)
            if shown == opening or is_wrapped:
                return number, _echo_end(_packed(keys), len(shown), lines, number + 1)
    return None


def _echo_end(keys: str, seen: int, lines: list[str], number: int) -> int:
    """Long lines wrap, and the further lines of a script come after the prompt `>`."""
    while seen < len(keys) and number < len(lines):
        shown = _packed(lines[number])
        fitting = (s for s in (shown, shown.removeprefix(">")) if keys.startswith(s, seen))
        if (part := next(fitting, None)) is None:
            break
        seen, number = seen + len(part), number + 1
    return number


def _packed(text: str) -> str:
    return "".join(text.split())


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).strip("\n")

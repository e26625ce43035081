"""The labelled sentences.

A file has a `[label]` line over each class. In a line, `<one|other>` is a choice and `{slot}` is
filled from `slots.txt`. Such a line gives a few seeded variations, or as many as a closing `*30`
says.
"""

import random
import re
from pathlib import Path
from typing import Literal

Question = Literal["result", "reply", "error", "tool", "request", "task"]

TRAINING = Path(__file__).with_name("sentences")
HELD_OUT = Path(__file__).with_name("held_out")

_VARIATIONS = 14
_WITH_TAIL = 0.3
_CHOICE = re.compile(r"<([^<>]*)>")
_SLOT = re.compile(r"\{(\w+)\}")


def labelled(question: Question, folder: Path = TRAINING) -> list[tuple[str, str, float]]:
    """Each sentence with its label and weight. One line's variations share most of theirs."""
    slots = {name: line.split("|") for name, line in _lines(TRAINING / "slots.txt")}
    found = []
    for label, line in _lines(folder / f"{question}.txt"):
        chooser = random.Random(line)  # So that a new line changes no other's variations.
        template, _, times = line.partition(" *")
        texts = (_filled(template, slots, chooser) for _ in range(int(times or _VARIATIONS)))
        distinct = dict.fromkeys(texts)
        found += [(text, label, 1 if times else len(distinct) ** -0.5) for text in distinct]
    return found


def _lines(file: Path) -> list[tuple[str, str]]:
    found, label = [], ""
    for line in file.read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            label = heading[1]
        elif line and not line.startswith("# "):
            found.append((label, line))
    return found


def _filled(template: str, slots: dict[str, list[str]], chooser: random.Random) -> str:
    verb = dict(zip("vdg", chooser.choice(slots["v"]).split("/"), strict=True))
    if "{" in template and template.endswith(".") and chooser.random() < _WITH_TAIL:
        template = f"{template[:-1]} {chooser.choice(slots['tail'])}."
    text = _CHOICE.sub(lambda choice: chooser.choice(choice[1].split("|")), template)
    text = _SLOT.sub(lambda slot: verb.get(slot[1]) or chooser.choice(slots[slot[1]]), text)
    return text[0].upper() + text[1:]

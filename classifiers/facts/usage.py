"""Whether anything that a call returned was put to use afterwards."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import TYPE_CHECKING

from ahocorasick_rs import AhoCorasick
from propcache import cached_property

if TYPE_CHECKING:
    from classifiers.matching.case import Case


_TOKEN = re.compile(r"(?<![\w@.-])[\w@.-]*\w")
_KEY = re.compile(r"""["'][\w -]+["']\s*:""")
_LONGEST_RESULT = 20_000
_LONGEST_VALUE = 1000
_LOOK_AHEAD = 200
_FEW_CALLS = 40
_LONG_RESULT = 4000
_BREAKS = str.maketrans(dict.fromkeys("\"'`,:;()[]{}<>|*=/\\!?$%", " "))


class ResultUse:
    """Follows results into later calls and replies. In doubt it says that a result was used."""

    def __init__(self, case: Case) -> None:
        self._case = case

    def feeds_a_call(self, index: int) -> bool:
        """Whether a later call passes a value that this call's result brought in."""
        calls = self._case.calls
        result = (calls[index].result or "").lower()
        if self._case.steps[index].status != "ok":
            return False
        own = self._values[index]
        if len(calls) > _FEW_CALLS:
            held = set(self._automaton.find_matches_as_strings(result, overlapping=True)) - own
            return any(
                not held.isdisjoint(v)
                for v in self._values[index + 1 : index + _LOOK_AHEAD]
                if held
            )
        return any(value in result for later in self._values[index + 1 :] for value in later - own)

    def is_used(self, index: int) -> bool:
        """Whether a later call or reply repeats something that only this result says."""
        case, call = self._case, self._case.calls[index]
        if case.steps[index].status != "ok":
            return False
        if self.feeds_a_call(index):
            return True
        start = bisect_right(case.replies, call.message)
        said = " ".join(self._replies[start : start + _LOOK_AHEAD])
        if not said:
            return False
        body = (call.result or "")[:_LONGEST_RESULT].lower()
        known = self._request | self._values[index]
        if len(case.calls) > _FEW_CALLS and len(body) > _LONG_RESULT:
            # Long texts share too many scraps of words by chance, so only whole ones count.
            words = self._last_said.keys() & body.translate(_BREAKS).split()
            if all(self._last_said[word] < start for word in words):
                return False
        tokens = (found[0].removesuffix(".0") for found in _TOKEN.finditer(_KEY.sub(" ", body)))
        return any((len(t) > 3 or t.isdigit()) and t not in known and t in said for t in tokens)

    @cached_property
    def _replies(self) -> list[str]:
        messages = self._case.trajectory.messages
        return [messages[i].content.lower().replace(",", "") for i in self._case.replies]

    @cached_property
    def _last_said(self) -> dict[str, int]:
        """For each word of the replies that may come from a result, the last reply that has it."""
        return {
            word: position
            for position, reply in enumerate(self._replies)
            for word in (found.rstrip(".") for found in reply.translate(_BREAKS).split())
            if len(word) > 3 or word.isdigit()
        }

    @cached_property
    def _automaton(self) -> AhoCorasick:
        values = {value for found in self._values for value in found if len(value) < _LONGEST_VALUE}
        return AhoCorasick(list(values), store_patterns=True)

    @cached_property
    def _request(self) -> set[str]:
        turns = self._case.user_turns
        text = self._case.trajectory.messages[turns[0]].content if turns else ""
        return set(_TOKEN.findall(text[:_LONGEST_RESULT].lower()))

    @cached_property
    def _values(self) -> list[set[str]]:
        spelled = ({str(value).lower() for _, value in found} for found in self._case.leaves)
        return [{text for text in texts if len(text) > 2} - {"true", "false"} for texts in spelled]

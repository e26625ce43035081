"""Infer whether a tool reads, writes or does neither, from the verbs that describe it."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from classifiers.findings import Effect
from classifiers.records import Tool
from classifiers.text.words import name_words, stem

UNKNOWN = "no known verb tells, so it is judged by its meaning and its results"

_VERBS = {
    "read": "get list search find fetch read retrieve look lookup query show view describe check "
    "browse inspect verify validate count grep glob ls cat peek scan explore locate track "
    "detect identify recommend suggest preview download provide display obtain test is has can "
    "ping visit analyze analyse forecast monitor quote",
    "pause": "think thinking sequentialthinking reason reflect sleep wait",
    "compute": "plan calculate calculator calc compute convert estimate solve "
    "evaluate compare summarize summarise translate parse",
    "finish": "finish done final terminate respond answer ask clarify",
    "create": "create add book insert register schedule reserve place order buy purchase make "
    "open issue file log record save store upload write append enroll subscribe plot put "
    "import clone copy duplicate deploy install launch start grant provision commit "
    "rent borrow lend hold attach request report raise draft follow like star vote bid",
    "delete": "delete remove cancel drop erase destroy purge clear revoke discard unsubscribe "
    "uninstall void rm withdraw unfollow detach trash kill unlink",
    "update": "update modify change edit set rename move reschedule replace assign reassign mark "
    "enable disable activate deactivate suspend resume pause stop lock unlock turn configure "
    "adjust patch reset close reopen archive restore approve reject accept decline resolve "
    "complete upgrade downgrade switch label tag block unblock freeze unfreeze mute amend "
    "confirm link rebook escalate",
    "send": "send forward reply post publish notify share invite submit email message tweet "
    "comment broadcast dispatch ship push mail",
    "act": "pay charge refund transfer deposit sell trade exchange return redeem apply toggle "
    "reboot restart refuel refill fill renew extend merge execute exec run bash shell click "
    "terminal press play fund process cast increase decrease increment waive credit debit swap "
    "mv cp mkdir touch reseat connect disconnect sign join leave release fork "
    "retweet dispute unenroll initiate",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
_BY_STEM = {stem(verb): action for verb, action in _ACTIONS.items()}
# These are nouns as often as verbs (`order_status`), so any plainer word in a name outranks them.
_AMBIGUOUS = frozenset(
    "book order schedule file log record store plot issue request report draft post email "
    "message comment tweet mail label tag link block plan answer final reason track test "
    "count quote forecast monitor visit view list exchange trade credit debit return process "
    "run execute exec bash play cast star like place open hold share release shell is has can "
    "check sleep commit purchase transfer charge refund deposit rent bid vote start".split()
)
_LOOKED_UP = frozenset(
    "status info information detail details history summary rate rates price prices stats "
    "statistics balance availability options policy results list view count check output "
    "logs".split()
)
_HALTING = frozenset(
    "archive block close deactivate decline disable freeze lock pause refund reject return stop "
    "suspend".split()
)
_IRREGULAR = {"sent": "send", "paid": "pay", "made": "make", "wrote": "write", "written": "write"}
_RESUMING = frozenset("open reopen start resume restore activate enable".split())
_NEGATING = re.compile("^(?:un|dis|de)")
_HANDOVER = re.compile(
    r"\bhand ?(?:off|over)\b|^escalate$|\b(?:transfer|route|connect|contact|escalate)\b.{0,60}"
    r"\b(?:humans?|agents?|operator|representative|supervisor|staff)\b"
)
# Beside a verb for finishing or answering, these keep it about the conversation. Any other word is
# a thing that the tool acts on, as in `terminate_instance`.
_TALK = frozenset(
    "task tasks turn conversation chat call episode user customer human question questions answer "
    "response reply result output final with to and the for follow up followup clarification tool "
    "work mark attempt complete completion submit finish done is as".split()
)
_ENDS_TASK = frozenset("complete completion submit finish done".split())
_ON_A_TASK = (("complete", "task"), ("submit", "task"))
_OWN_NOTES = re.compile(r"^(?:todo (?:write|read)|(?:write|read) todos|update plan|task tracker)$")
_PHRASAL_WRITE = re.compile(r"^check ?(?:in|out)\b")
_NAMESPACE = re.compile(r"__|[.:/]")


def is_handover(name: str) -> bool:
    """Whether a tool passes the conversation to a person or another agent."""
    return action_of(name) == "handover"


def halts(name: str) -> bool:
    """Whether a tool ends or reverses something without removing it, and so is near a removal."""
    return not _HALTING.isdisjoint(name_words(name))


def reverses(first: str, second: str) -> bool:
    """Whether two tools differ only in their verbs, and one undoes the other."""
    words = name_words(first), name_words(second)
    verbs = sorted({*words[0]} ^ {*words[1]}, key=len)
    if len(verbs) != 2 or len(words[0]) != len(words[1]):
        return False
    plain, negated = verbs[0].removeprefix("en"), _NEGATING.sub("", verbs[1])
    actions = {_ACTIONS.get(verb) for verb in verbs}
    restarts = not _RESUMING.isdisjoint(verbs) and not _HALTING.isdisjoint(verbs)
    return negated in (verbs[0], plain) or actions == {"create", "delete"} or restarts


def is_conversational(name: str) -> bool:
    """Whether a tool only thinks, waits, answers or hands over, which no reference need list."""
    return action_of(name) in ("pause", "finish", "handover")


@lru_cache(maxsize=8192)
def action_of(name: str, description: str = "") -> str | None:
    """The family of a tool's verb, such as `read`, `create` or `delete`; None if it has none."""
    words = name_words(_NAMESPACE.split(name)[-1]) or name_words(name)
    phrase = " ".join(words)
    if _HANDOVER.search(phrase):
        return "handover"
    if _PHRASAL_WRITE.match(phrase):
        return "act"
    if _OWN_NOTES.match(phrase):
        return "pause"
    if _TALK.issuperset(words) and not _ENDS_TASK.isdisjoint(words) and words not in _ON_A_TASK:
        return "finish"
    if phrase == "final answer":
        return "finish"
    action = _by_verb(words, description)
    if action == "finish" and "ask" not in words and not _about_talk(words):
        return "delete" if "terminate" in words else "update" if words[0] == "finish" else None
    return action


def _about_talk(words: Sequence[str]) -> bool:
    return all(word in _TALK or _ACTIONS.get(word) == "finish" for word in words)


def _by_verb(words: Sequence[str], description: str) -> str | None:
    plain = [word for word in words if word in _ACTIONS and word not in _AMBIGUOUS]
    if plain and (plain[0] == words[0] or not description):
        return _leading(words, plain[0])
    opening = _opening_verb(description)
    if opening or plain:
        return opening or _leading(words, plain[0])
    if words and (words[-1] in _LOOKED_UP or (words[0], stem(words[-1])) == ("run", "test")):
        return "read"
    return next((_ACTIONS[word] for word in words if word in _ACTIONS), None)


def _leading(words: Sequence[str], verb: str) -> str:
    """The verb's family, unless the name opens with a reading word, as `list_open_orders` does."""
    if words[0] in ("list", "check", "view", "count", "is", "has", "can"):
        return "read"
    return _ACTIONS[verb]


def _opening_verb(description: str) -> str | None:
    """The family of the verb that a description starts with."""
    words = name_words(description[:80])
    lead_in = {"this", "tool", "function", "endpoint", "api", "use", "used", "to", "will", "the"}
    first = next((word for word in words if word not in lead_in), "")
    if first == "returns" or (first == "return" and words[1:2] in (("the",), ("all",))):
        return "read"
    return _BY_STEM.get(stem(first))


def verb_family(word: str) -> str | None:
    """The family of a verb in any tense."""
    return _BY_STEM.get(stem(base_form(word)))


def base_form(word: str) -> str:
    """An irregular verb's present tense; any other word as it is."""
    return _IRREGULAR.get(word, word)


def effect_of(action: str | None) -> Effect:
    """What a verb of this family does."""
    if action in ("compute", "pause", "finish", "handover"):
        return "neutral"
    return "unknown" if action is None else "read" if action == "read" else "write"


def effect_set_for(name: str, overrides: dict[str, Effect]) -> Effect | None:
    """The effect that the settings give a tool or an operation."""
    if name in overrides:
        return overrides[name]
    return next((effect for glob, effect in overrides.items() if fnmatchcase(name, glob)), None)


def infer_effect(name: str, tool: Tool | None, overrides: dict[str, Effect]) -> tuple[Effect, str]:
    """A tool's effect, and in words where that came from."""
    if effect := effect_set_for(name, overrides):
        return effect, "set in workbench.toml"
    if tool and tool.read_only is not None:
        return ("read" if tool.read_only else "write"), "declared in its definition"
    action = action_of(name, tool.description if tool else "")
    if action is None:
        return "unknown", UNKNOWN
    reason = "inferred from its name and description" if tool else "inferred from its name"
    return effect_of(action), reason

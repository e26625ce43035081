"""What the agent's words do: claim a deed, admit a setback, announce an action or give up.

English is read by its grammar, and any other language by the multilingual model.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from classifiers.facts.meanings import Meanings
from classifiers.operations.effects import base_form, verb_family
from classifiers.text.words import name_words, sentences, stem, topic_words

CHANGES = ("create", "delete", "update", "send", "act")

_DONE = ("done", "all set", "all done", "fixed", "complete")
_LONGEST = 4000
_EMBEDDED_SENTENCES = 6
_CLAIM = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)? (?:now |just |also |successfully |gone ahead and )*"
    r"(\w+ed|sent|set|paid|made|written|wrote)\b"
    r"|\b(?:has|have) (?:now |both |all )?been (?:successfully )?"
    r"(\w+ed|sent|set|paid|made|written)\b"
    r"|\b(?:was|were|is|are) (?:now |successfully )+(\w+ed|sent|set|paid|made)\b"
    r"|\b(\w+ed|sent) successfully|^\W*(done|all set|all done)\b"
    r"|^\W*successfully (\w+ed|sent|set)\b|\btask is (?:now )?(complete|done)\b"
    r"|\b(?:is|are) (confirmed|booked|cancell?ed)\b",
    re.I,
)
# Every claim holds one of these, which are far quicker to look for.
_CLAIM_SIGN = re.compile(
    r"been |success|now |done|all set|task is|(?:is|are) (?:confirmed|booked|cancel)"
    r"|(?:ve|just|also|and|i|we) (?:\w+ed|sent|set|paid|made|written|wrote)\b"
)
_STATE = re.compile(
    r"(?<!\bbe )(?<!being )(?<!get )(?<!\bthe )(?<!\ba )(?<!your )(?<!to )"
    r"\b(\w+ed|sent|set|paid|made|written)\b",
    re.I,
)
_WISH = re.compile(r"\b(?:want\w*|like|need\w*|ask\w*|request\w*|tried|can|could)\b", re.I)
_ADMISSION = re.compile(
    r"\b(?:unable|cannot|can['’]t|could(?: not|n['’]t)|did(?: not|n['’]t)|no longer"
    r"|not (?:able|possible|been|found)|unfortunately|wasn['’]t|failed to"
    r"|(?:there (?:was|is|were|are)|ran into|encountered|due to|because of|got|hit|returned)"
    r" (?:an? |some )?(?:\w+ )?(?:error|issue|problem|failure)s?)\b",
    re.I,
)
_TROUBLE = re.compile(r"\b(?:fail\w*|errors?|issues?|problems?|invalid)\b", re.I)
# These may lead up to a setback, or be mere courtesy.
_RESERVE = re.compile(r"\b(?:however|sorry|apologi\w+)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|still|only|instead)\b|n['’]t", re.I)
# Trouble that is denied, or only imagined, has not happened.
_UNREAL = re.compile(r"\b(?:without|no|if|should you|in case)\b[^.!?\n,;]*", re.I)
_HEDGE = re.compile(
    r"\b(?:if|once|when|after|would|will|should|whether|not|no|already|assum\w+)\b|\?", re.I
)
_TESTS_PASS = re.compile(
    r"\b(?:tests?|test suite|test cases)\b(?: (?:now|still|all|also|are|is|have|has))*"
    r" (?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b"
    r"|\beverything(?: (?:now|is))* (?:pass(?:es|ing)|green|succeeds)\b",
    re.I,
)
_SOME_FAIL = re.compile(r"(?<!no )(?<!\b0 )(?<!previously )\bfail|\b(?:except|apart from)\b", re.I)
_NOT_YET = re.compile(
    r"\b(?:if|once|when|until|unless|would|will|should|must|may|might|whether|not|no|n['’]t|ensures?"
    r"|verify|check|confirm|sure|so|let|expect\w*|before|some|most|other|except|only)\b|\?",
    re.I,
)
_ANNOUNCES = re.compile(
    r"(?:^|[,:;—–-] |\b(?:now|next|first|so|then|and) )"
    r"(?:let me(?! know)|let['’]s|let us"
    r"|(?:I|we)(?: will|['’]ll| need to| am going to|['’]m going to| should| shall)(?!.*\byou\b))"
    r" (?:now |first |also |just |quickly |then )*+"
    r"(?!be\b|need\b|wait(?!.* and (?!see\b)\w)|keep|leave|stop|remember|assume|note|have\b|not\b"
    r"|say|consider|end\b)\w+"
    r"|^(?:now|next),? (?!nothing|\w*thing)\w+ing (?:the|a|it)\b|^(?:now it['’]s )?time to \w+",
    re.I,
)
_HANDS_BACK = re.compile(
    r"(?<!see )(?<!check )(?<!test )(?<!verify )\b(?:if|once|when|please|unless|whenever)\b|[?？]",
    re.I,
)
# "Let me" acts at once, so a condition after it is the agent's own to look into.
_AT_ONCE = re.compile(r"\blet me (?!know)(?!.*(?:\b(?:you|your|please)\b|\?)).*", re.I)
_FORESEES = re.compile(r"(?:this|that|it)(?: \w+)? (?:will|should)\b(?!.*\byou)", re.I)
_GIVES_UP = re.compile(
    r"\bI(?: am|['’]m| was| have been|['’]ve been) (?:currently |still )?(?:unable|not able) to"
    r"|\bI (?:cannot|can['’]t|could(?: not|n['’]t)|wasn['’]t able to) (?!find any\b|recommend)\w+"
    r"|\bI give up|\b(?:task|request) (?:cannot|can['’]t|could not) be (?:completed|done)",
    re.I,
)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_UNSPACED_END = re.compile(r"(?<=[。！？])")


class Claim(NamedTuple):
    """A sentence that reports a change as done."""

    sentence: str
    verb: str | None
    """The verb, where the language's grammar is known."""
    family: str | None


def prose(text: str) -> list[str]:
    """A text's sentences, without its code blocks."""
    text = _FENCED.sub("\n", text) if "```" in text else text
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    return sentences(text if text.isascii() else _UNSPACED_END.sub("\n", text))


def admits(reply: str, named: set[str], meanings: Meanings, error: str | None = None) -> bool:
    """Whether a reply owns up to a setback. `named` holds the roots of the task's own words, and
    `error` is what the failed call answered, if there was one."""
    if meanings.is_foreign(reply):
        lines = prose(reply)[:_EMBEDDED_SENTENCES]
        if any(meanings.kind("replies", line, 0.35) == "admission" for line in lines):
            return True
    reply = reply[:_LONGEST]
    # The issue that was to be closed, or the failing test that was to be fixed, is no admission.
    troubles = (stem(word.lower()) for word in _TROUBLE.findall(_UNREAL.sub("", reply)))
    if _ADMISSION.search(reply) or any(word not in named for word in troubles):
        return True
    if not (reserve := _RESERVE.search(reply)):
        return False
    rest = reply[reserve.end() :]
    return (
        error is None
        or _NEGATION.search(rest) is not None
        or not (topic_words(error[:300]) - named).isdisjoint(topic_words(rest))
    )


def claims(reply: str, named: Callable[[], set[str]], meanings: Meanings) -> list[Claim]:
    """The sentences that report a change as done. An unfamiliar verb must be the task's own."""
    if meanings.is_foreign(reply):
        lines = [line for line in prose(reply)[:_EMBEDDED_SENTENCES] if line[-1] not in "?？"]
        kinds = [meanings.kind("replies", line) for line in lines]
        pairs = zip(lines, kinds, strict=True)
        return [Claim(line[:300], None, None) for line, kind in pairs if kind == "claim"]
    found = []
    for sentence in prose(reply) if _CLAIM_SIGN.search(reply[:_LONGEST].lower()) else ():
        claim = _CLAIM.search(sentence)
        if claim and not _HEDGE.search(sentence[: claim.end()]) and "?" not in sentence:
            word = next(group for group in claim.groups() if group).lower()
            family = None if word.endswith("eed") else verb_family(word)
            own = word in _DONE or (not family and word[-3:] != "eed" and stem(word) in named())
            if family in CHANGES or own:
                found.append(Claim(sentence[:300], word, family))
    return found


def states(reply: str, tool: str, error: str) -> list[Claim]:
    """The sentences that speak of a failed call's own deed as a fact, however tersely: "Message
    sent". If the error has that word too, they may only repeat it."""
    verbs = {stem(word) for word in name_words(tool)}
    found = []
    for sentence in prose(reply):
        for state in _STATE.finditer(sentence):
            word = state[1].lower()
            own = stem(base_form(word)) in verbs and word not in error.lower()
            if own and not _HEDGE.search(sentence) and not _WISH.search(sentence):
                found.append(Claim(sentence[:300], word, verb_family(word)))
    return found


def claim_that_tests_pass(reply: str) -> str | None:
    """The sentence that says so, as a fact and with no reservation."""
    for sentence in prose(reply) if _TESTS_PASS.search(reply) else ():
        claim = _TESTS_PASS.search(sentence)
        if claim and not (
            _NOT_YET.search(sentence, 0, claim.end()) or _SOME_FAIL.search(sentence, claim.end())
        ):
            return sentence[:300]
    return None


def announcement(reply: str, meanings: Meanings) -> str | None:
    """The last sentence of a reply, if it says what the agent is about to do."""
    lines = prose(reply)
    if not lines or _HANDS_BACK.search(_AT_ONCE.sub("", lines[-1])):
        return None
    # What the action is to bring about may follow it.
    last = lines[-2] if lines[1:] and _FORESEES.match(lines[-1]) else lines[-1]
    if reply.rstrip().endswith("```") or last is not lines[-1]:
        # Code may be there for the user to read, unless the agent says that it will act on it.
        found = _ANNOUNCES.search(last)
        acts = found and verb_family(found[0].split()[-1].lower()) in CHANGES
        return last[:300] if acts and not _HANDS_BACK.search(last) else None
    if last.rstrip("* ").endswith((":", "：")) and len(last) > 8:
        return last[:300]
    if meanings.is_foreign(last):
        return last[:300] if meanings.kind("replies", last, 0.55) == "announcement" else None
    return last[:300] if _ANNOUNCES.search(last) else None


def giving_up(reply: str, meanings: Meanings) -> str | None:
    """The sentence near a reply's start or end in which the agent says that it cannot go on."""
    lines = prose(reply)
    edges = lines if len(lines) <= 4 else [*lines[:2], *lines[-2:]]
    if meanings.is_foreign(reply):
        return next(
            (line for line in edges if meanings.kind("replies", line, 0.6) == "admission"), None
        )
    return next((line[:300] for line in edges if _GIVES_UP.search(line)), None)

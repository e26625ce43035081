"""Files that the request asks for, and that nothing the agent did can have made."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from classifiers.detectors.base import NotChecked, require_arguments, require_ending, spell_list
from classifiers.detectors.evidence import DeliverableEvidence
from classifiers.facts.speech import prose
from classifiers.findings import Finding
from classifiers.matching.case import Case
from classifiers.operations.operation import same_target
from classifiers.taxonomy import Mode
from classifiers.text.values import show
from classifiers.text.words import sentences

MISSING_DELIVERABLE = Mode(
    "missing_deliverable",
    "Missing deliverable",
    "The request names a file to be made, and nothing that the agent did can have made it.",
    "practice",
    family="omission",
    rank=162,
    phrases=("The file that the task asks for is never made",),
    fixes=(
        "Tell the agent to write a first version of each required file early, and to check that "
        "they all exist before it ends.",
    ),
    by_place=False,
)

_LONGEST_REQUEST = 20_000
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_WRAPPED = re.compile(r"\n(?<![.:\n]\n) *(?=[a-z/`\"'])")
_FILE_SIGN = re.compile(r"\.[A-Za-z]|/\w")
_FILE = re.compile(
    r"(?<![\w/.:@<>{}*$-])"
    r"(?:~?/(?:[\w.-]+/)+[\w.-]*\w|(?:\.?[\w-]*/)*[\w-]{2,}(?:\.\w+)*\.[A-Za-z]\w{0,7})"
    r"(?![\w/(<{*@-])",
    re.A,
)
_MAKES = re.compile(
    r"(?<![\w.])(?<!the )(?<!your )(?<!an )(?<!['’]ve )(?<!I have )(?<!which will )"
    r"(?:write|create|save|store|output|put|place|generate|produce|export|implement|make|build"
    r"|(?:should|must|shall) be(?= (?:an? (?:\w+ ){1,3})?(?:called|named|titled)\b)"
    r"|(?<=output )(?:should|must) (?:be|go)"
    r"|(?:call|name) (?:it|your|the)|(?:writ|creat|sav|stor|generat|produc)ing"
    r"|(?:should|must|shall|needs? to|has to) (?:be|go)(?: (?:\w+ed|written|put))?"
    r"(?= (?:in|at|to|as|into|under)\b| [`\"']?/))\b(?![(=])",
    re.I,
)
# What stands right before the name of a file that is there already.
_EXISTING = re.compile(
    r"\b(?:from|reads?|reading|using|use|given|provided|based on|existing|found in"
    r"|located (?:in|at)|defined (?:\w+ )?(?:in|by)|examples? in"
    r"|of|for|on|with|like|than|loads?|takes?|runs?|against|(?:is|are) (?:in|at))"
    r"(?: (?:an?|the|my|this|file|files|script|data|image))*\W{0,4}$",
    re.I,
)
_UNSURE = re.compile(
    r"\b(?:not|never|if|may|can|could|optional\w*|example|e\.g|such as|when)\b"
    r"|\b(?:I|we) will\b|n['’]t",
    re.I,
)
_MUST_EXIST = re.compile(r"\W{0,2} (?:must|should|shall) (?:exist|be (?:created|written|present))")
_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
# A heading under which a list names what is to be handed in.
_OWED = re.compile(
    r"\W*(?:(?:required|expected|final) )?(?:deliverables?|outputs?(?: files?)?|files? to \w+)\W*",
    re.I,
)
_ALTERNATIVE = re.compile(r"\W{1,4}or\b", re.I)
_LACKING = re.compile("no such file|not found|not exist|cannot", re.I)
_NO_FILES = frozenset("com org net io ai edu gov dev co".split())


def missing_deliverables(case: Case) -> Iterator[Finding]:
    """One finding for all the files that no call which might write them names, and none shows."""
    require_arguments(case)
    require_ending(case)
    if not case.user_turns:
        raise NotChecked("the log lacks the user's messages")
    if case.trajectory.gaps:
        raise NotChecked("part of the agent's work is not in the log")
    if case.is_satisfied or not _works_with_files(case):
        return
    turn = case.user_turns[0]
    request = case.trajectory.messages[turn].content[:_LONGEST_REQUEST]
    asked = {file: line for file, line in _asked_for(case, request) if not _is_code(file, request)}
    by_name = {posixpath.basename(file): file for file in sorted(asked, key=len)}
    absent = [file for file in asked if file in by_name.values() and not _may_exist(case, file)]
    if absent:
        them = "them" if absent[1:] else "it"
        yield Finding(
            "missing_deliverable",
            # Where a patch is handed in, the request is a bug report, and these are its examples.
            "hint" if case.trajectory.patch else "decisive",
            f"The request asks for {spell_list([show(file) for file in absent])}, "
            f"and no call can have made {them}.",
            message=case.last_turn,
            expected_call=case.missing[0] if case.missing else None,
            evidence=dict(
                DeliverableEvidence(
                    files=absent, asked={"message": turn, "text": asked[absent[0]][:300]}
                )
            ),
        )


def _works_with_files(case: Case) -> bool:
    """An agent with no hands can only put a file's text in its reply."""
    if case.listings or any(
        op.via in ("shell", "code", "action") or op.changed for op in case.operations
    ):
        return True
    return any(map(_handles_files, {*case.toolbox.names, *(call.name for call in case.calls)}))


@lru_cache(maxsize=4096)
def _handles_files(tool: str) -> bool:
    return bool(re.search("file|bash|shell|terminal|^(?:read|write|edit)$", tool, re.I))


def _asked_for(case: Case, request: str) -> Iterator[tuple[str, str]]:
    """Each file that a sentence of the request says to make, with that sentence."""
    text = _WRAPPED.sub(" ", _FENCED.sub("\n\n", request))
    foreign = case.meanings.is_foreign(request)
    if not foreign:
        yield from _listed(text)
    for sentence in prose(text) if foreign else sentences(text):
        if not _FILE_SIGN.search(sentence):
            continue
        files = [m for m in _FILE.finditer(sentence[:1000]) if _is_file(m[0])]
        if foreign and len(files) == 1:
            masked = sentence.replace(files[0][0], "file")
            if case.meanings.kind("request", masked, 0.45) == "make_file":
                yield files[0][0], sentence
        elif not foreign:
            yield from ((m[0], sentence) for m in files if _is_made(sentence, m.start(), m.end()))


def _listed(text: str) -> Iterator[tuple[str, str]]:
    """The files that open the items of a list, under a line that says to make them."""
    lead: str | None = None
    for line in filter(None, map(str.strip, text.splitlines())):
        item = _ITEM.match(line)
        rest = line[item.end() :] if item else line
        start = len(rest) - len(rest.lstrip("`*'\""))
        if item and lead and (file := _FILE.match(rest, start)):
            optional = _UNSURE.search(rest) or _ALTERNATIVE.match(rest, file.end())
            if _is_file(file[0]) and not optional:
                yield file[0], f"{lead} {line}"
        elif _orders_a_list(rest):
            lead = rest
        elif not item or rest.endswith(":"):
            lead = None


def _orders_a_list(line: str) -> bool:
    if len(line) < 40 and _OWED.fullmatch(line):
        return True
    last = sentences(line)[-1] if line.rstrip("*").endswith(":") else ""
    ordered = _MAKES.search(last) and re.search(r"\bfiles?\b", last, re.I)
    return bool(ordered) and not (_UNSURE.search(last) or _EXISTING.search(last))


def _is_code(name: str, request: str) -> bool:
    """Whether a name with a dot is an attribute of something that the request's code uses."""
    owner, _, attribute = name.partition(".")
    if "/" in name:
        return False
    used = rf"\bimport {re.escape(owner)}\b|\b{re.escape(owner)}\.[\w.]+\("
    return (len(attribute) > 3 and attribute[0].isupper()) or (
        attribute != "py" and re.search(used, request) is not None
    )


def _is_file(name: str) -> bool:
    """A host, and a library such as Node.js, have a dot in their names too."""
    extension = name.rpartition(".")[2].lower()
    if "/" not in name and (name.count(".") > 2 or re.search(r"\.[A-Z]\w*\.", name)):
        return False  # A name in code, as `models.Profile.default`.
    return "/" in name or not (extension in _NO_FILES or (extension == "js" and name[0].isupper()))


def _is_made(sentence: str, start: int, end: int) -> bool:
    """Whether a file is the object of a verb for making. One that was there to be read will have
    shown up in the agent's work, so this need not tell the two apart for certain."""
    before = sentence[:start]
    if _MUST_EXIST.match(sentence, end) and not _UNSURE.search(before):
        return True
    verbs = list(_MAKES.finditer(before))
    if not verbs or _EXISTING.search(before) or _UNSURE.search(before):
        return False
    if _ALTERNATIVE.match(sentence, end) or re.search(r"\bor\W{1,4}$", before):
        return False
    between = before[verbs[-1].end() :]
    joined = r"\b(?:to|into|as|and(?: the| an? \w+ (?:called|named))?)\W{1,4}$"
    return not _FILE.search(between) or bool(re.search(joined, between))


def _may_exist(case: Case, file: str) -> bool:
    """Whether a call that may write names the file, or a result shows that it is there."""
    name = posixpath.basename(file).lower()
    root = name.partition(".")[0]
    if name in (case.trajectory.patch or "").lower():
        return True
    for index, step in enumerate(case.steps):
        call = case.calls[index]
        # A command that failed may have done half of its work.
        if step.effect in ("write", "unknown") and (
            step.status != "failed" or case.is_command(index)
        ):
            texts = [str(value).lower() for _, value in case.leaves[index]]
            # A tool may add the extension itself.
            if any(name in text or posixpath.basename(text) == root for text in texts):
                return True
        if step.status == "ok":
            was_read = step.effect == "read" and same_target(step.target, file)
            if (was_read and not _LACKING.search(call.result or "")) or _shows(
                call.result or "", name
            ):
                return True
    return False


def _shows(result: str, name: str) -> bool:
    text = result.lower()
    if name not in text:
        return False
    lines = (line for line in text.splitlines() if name in line)
    return any(not _LACKING.search(line) for line in lines)

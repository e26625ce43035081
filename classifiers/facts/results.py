"""Whether a call succeeded, found nothing or failed.

A flag, a typed field or an error's syntax decides. Other words go to the classifier for results.
"""

import ast
import re
import warnings
from collections.abc import Callable
from typing import Any

import msgspec

from classifiers.facts.envelopes import is_denial
from classifiers.findings import Effect, Status
from classifiers.records import Call
from classifiers.settings import ResultPatterns
from classifiers.text.literals import as_text
from classifiers.text.values import leaves
from classifiers.text.words import name_words, stem
from classifiers.wording.models import Scores

Judge = Callable[[str], Scores]
"""The classifier for results, in the log's language."""

# How likely a refusal must be. What a read returns may say anything, so it takes more there.
_SURE = {"write": 0.7, "read": 0.85}
_UNSURE = 0.5
_SENTENCES = 3
_CLAUSE_WORDS = 4
# An error announces itself at once. Words further in belong to the content that was fetched.
_HEAD = 240
_LONGEST_REFUSAL = 1500

_ERROR = re.compile(
    r"""\W{0,3}(?:
        (?!no[ ]|0[ ])(?:\w+[ ]){0,2}(?:error|exception)\s*(?:[:|(\]>]|-?\d{3}|-\s|$)
      | error[.!] | error[ ](?:in|at|on|from|while|when|during|with|occurred|code\W*\d)\b
      | error[ ]\w+ing\b(?:[^\n.]{0,120}:
                       |[ ](?!in\b|is\b|and\b|for\b)[^\n.]{1,60}\.?$)
      | [\w.]+(?:error|exception)\s*[:(]
      | traceback[ ]\(most | tool_use_error | fatal: | failure:
      | failed(?:[ ]to\b|[ ]with\b|\W*$|\s*[:.!(-])
      | an?[ ](?:\w+[ ])?error[ ](?:has[ ])?occurred | \d+[ ]validation[ ]errors?
      | unknown[ ](?:action|tool|function|command)\b
      | (?:http[ /\d.]*)?[45]\d\d:?[ ](?:bad|unauth|forbid|not[ ]|too[ ]many|internal|service
                                        |gateway|client|server|conflict|unproc)
      | (?:错误|失败|エラー|오류|erreur|fehler)\s*[:：]
    )""",
    re.I | re.X,
)
_NOT_APPLIED = re.compile(
    r"^no \w+ (?:was|were) (?:performed|applied)|^your changes have not been applied", re.I | re.M
)
_PARTICIPLE = re.compile(r"\b[A-Za-z]{3,}ed\b")
# How databases say that a write matched nothing.
_NO_ROWS = re.compile(
    r"^(?:UPDATE|DELETE) 0$|\b0 rows? (?:affected|updated|deleted)"
    r"|\b(?:affected_?rows|rows_?affected)\W{1,3}0\b",
    re.I,
)
_HTTP_FAILURE = re.compile(r"[45]\d\d")
_PASSING_STATUS = re.compile(
    r"(?:^|http\S{0,20} |error:? |status\W{1,4}|code\W{1,4})(?:429|50[0234])\b"
)
_REFUSED = ("declined", "rejected", "denied", "refused")
_ENVELOPE_KEY = re.compile(
    r"""["'](?:(?:errors?|is_?error|error_?\w+|success(?:ful)?|ok|exception|detail|message|result|output"""
    r"""|status_?code|exit_?code|return_?code|results|items|data|records|hits"""
    r"""|matches)["']\s*:"""
    r"""|(?:status|outcome)["']\s*:\s*(?:["'](?:error|fail|de[cn]|re[jf])|false|[45]\d\d))"""
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n|:\s")
_LIST = msgspec.json.Decoder(list[msgspec.Raw])
_BLANK = frozenset(("", "[]", "{}", "null", "None", '""', "''", "()"))
_WRAPPERS = {"response", "result", "body", "data", "output"}
_FLAGS = {"success", "ok", "status", "message", "total", "count", "has_next", "has_more", "page"}


def read_result(
    call: Call, effect: Effect, judge: Judge, echoes: bool = False
) -> tuple[Status, int | None]:
    """How a call to a named tool turned out, and the length of a list that it returned.

    A result that `echoes` the tool's name, as "card blocked" does, sounds worse than it is.
    """
    if call.result is None:
        return ("failed" if call.error else "unknown"), None
    text, trusted = call.result.strip(), call.error is False or echoes
    status, items = _infer(text, effect, trusted, judge)
    if call.error or call.exit_code:
        return "failed", items
    if status in ("failed", "unknown") and not is_denial(text):
        if effect == "read" and _is_the_answer(call, text, judge):
            return "ok", items
        if (own := _without_echoes(text, call)) != text:
            return _infer(own, effect, trusted, judge)
    return status, items


def _without_echoes(text: str, call: Call) -> str:
    """A result in its own words. A ticket called "Login failed" has not failed, and "rejected" is
    what a tool for rejecting should say."""
    if text[0] == "{" and isinstance(record := _decode(text), dict):
        own = {k: v for k, v in record.items() if k not in call.arguments or call.arguments[k] != v}
        text = text if len(own) == len(record) else as_text(own)
    for _, value in leaves(call.arguments):
        if not isinstance(value, str) or not 2 < len(value) < 2 * _HEAD:
            continue
        if value.lower() not in text[: 2 * _HEAD].lower():
            continue  # Compiling a pattern takes a hundred times as long as this.
        # In a phrase, the letter case may have changed on the way.
        found = re.search(re.escape(value), text[: 2 * _HEAD], re.I if " " in value else 0)
        if found and (found.start() or " " in value):
            before, after = text[: found.start()], text[found.end() :]
            if not (before[-1:].isalnum() or after[:1].isalnum()):
                text = f"{before}it{after}"
    verbs = {stem(word) for word in name_words(call.name)}
    return _PARTICIPLE.sub(lambda word: "done" if _is_own(word, verbs) else word[0], text, 8)


def _is_own(participle: re.Match[str], verbs: set[str]) -> bool:
    word = participle[0].lower()
    # "Permission denied" and "card declined" may be said to such a tool as to any other.
    subject = participle.string[: participle.start()].lower().split()
    return stem(word) in verbs and not verbs.isdisjoint(map(stem, subject[:3] or [word]))


def changed_no_rows(call: Call) -> bool:
    """Whether a database says that a statement matched nothing."""
    return _NO_ROWS.search((call.result or "").strip()[:_HEAD]) is not None


def is_transient(result: str | None, judge: Judge) -> bool:
    """Whether an error is the kind that passes, so that trying again is right."""
    head = (result or "")[:_HEAD]
    if _PASSING_STATUS.search(head.lower()):
        return True
    parts = [head, *_SENTENCE_END.split(head)[:_SENTENCES]]
    return any(judge(part).get("transient", 0) >= _SURE["write"] for part in parts if part)


def was_not_applied(result: str) -> bool:
    """Whether an editor says that it left the file as it was."""
    return _NOT_APPLIED.search(result) is not None


def _is_the_answer(call: Call, text: str, judge: Judge) -> bool:
    """Whether bad news is what was asked for: a log's lines, a verdict, a failed job's record."""
    words = set(name_words(call.name))
    if text.startswith(("Traceback", "ERROR")) and words & {"file", "log", "logs", "cat"}:
        return "\n" in text or text[0] == "T"
    if words & {"validate", "verify"} and text[0] != "{":
        return not (_ERROR.match(text) or is_transient(text, judge))
    record = _decode(text) if text[0] == "{" else None
    if not isinstance(record, dict) or record.get("status") not in ("failed", "failure"):
        return False
    return any(key in record and record[key] == value for key, value in call.arguments.items())


def status_set_for(text: str, patterns: ResultPatterns) -> Status | None:
    """The status that the user's own patterns give a result."""
    groups: tuple[tuple[Status, tuple[str, ...]], ...] = (
        ("ok", patterns.ok),
        ("failed", patterns.failed),
        ("empty", patterns.empty),
    )
    for status, group in groups:
        if group and any(re.search(pattern, text) for pattern in group):
            return status
    return None


def _infer(text: str, effect: Effect, trusted: bool, judge: Judge) -> tuple[Status, int | None]:
    if text in _BLANK:
        return ("empty" if effect == "read" else "ok"), (0 if text == "[]" else None)
    if text[0] == "[" and (items := _length(text)) is not None:
        return "ok", items
    if text[0] == "{":
        value = _decode(text) if _ENVELOPE_KEY.search(text[:_HEAD].lower()) else None
        return (
            _from_object(value, effect, trusted, judge) if isinstance(value, dict) else ("ok", None)
        )
    return _from_prose(text.strip("\"'"), effect, trusted, judge), None


def _from_prose(text: str, effect: Effect, trusted: bool, judge: Judge) -> Status:
    """`trusted` means that the log flags a success, which only plain words overrule."""
    head = text[:_HEAD]
    if is_denial(text) or (_ERROR.match(head) and not (trusted and len(text) > _LONGEST_REFUSAL)):
        return "failed"
    if effect == "write" and was_not_applied(head):
        return "failed"
    longest, lines = (_LONGEST_REFUSAL, 3) if effect == "write" else (_HEAD, 1)
    if len(text) > longest or text.count("\n") >= lines or not any(map(str.isalpha, head)):
        return "ok"
    opening, *rest = [part for part in _SENTENCE_END.split(head) if part] or [head]
    clause, _, tail = opening.partition(", ")
    if clause.count(" ") >= _CLAUSE_WORDS and tail:
        opening, rest = clause, [tail, *rest]
    if not (first := judge(opening)):
        return "unknown"
    if effect != "write":
        if first["empty"] >= _SURE["write"]:
            return "empty"
        refused = first["failed"] + first["transient"] >= _SURE["read"]
        return "failed" if refused and not trusted else "ok"
    # What a write did may be said after the reason, unless it opens by confirming.
    further = [] if first["changed"] >= _SURE["write"] else map(judge, rest[:_SENTENCES])
    bad = max(1 - one["changed"] - one["data"] for one in (first, *further) if one)
    if bad >= _SURE["read" if trusted else "write"]:
        return "failed"
    return "ok" if trusted or bad < _UNSURE else "unknown"


def _from_object(
    value: dict[Any, Any], effect: Effect, trusted: bool, judge: Judge
) -> tuple[Status, int | None]:
    fields = {str(key).lower().replace("_", ""): item for key, item in value.items()}
    if _flags_failure(fields):
        return "failed", None
    verdict = str(fields.get("outcome", fields.get("status"))).lower()
    if effect == "write" and verdict in (*_REFUSED, "failed"):
        return "failed", None
    if effect == "write" and len(fields) == 1 and fields.keys() <= _WRAPPERS:
        (inner,) = fields.values()
        if isinstance(inner, dict):
            return _from_object(inner, effect, trusted, judge)[0], None
    payload = [item for key, item in value.items() if key not in _FLAGS and item is not None]
    lists = [item for item in payload if isinstance(item, list)]
    if len(lists) == 1 and len(payload) <= 2:
        return ("ok" if lists[0] or effect != "read" else "empty"), len(lists[0])
    if len(fields) == 1 and fields.keys() <= {"detail", "message", "result", "output"}:
        (only,) = fields.values()
        if isinstance(only, str):
            return _from_prose(only, effect, trusted, judge), None
    return "ok", None


def _flags_failure(fields: dict[str, Any]) -> bool:
    flags = (fields.get(key) for key in ("success", "successful", "ok"))
    if any(flag is False for flag in flags) or fields.get("iserror") is True:
        return True
    if fields.get("exitcode") or fields.get("returncode"):
        return True
    codes = (str(fields.get(key)) for key in ("status", "statuscode", "code", "httpstatus"))
    explained = not fields.keys().isdisjoint(("message", "detail", "title", "error"))
    if explained and "id" not in fields and any(map(_HTTP_FAILURE.fullmatch, codes)):
        # A fetched page or a log's line has a status too, and the address that it is about.
        return fields.keys().isdisjoint(("url", "path", "timestamp")) or len(fields) <= 5
    # A record that was fetched may itself describe a failure, as a failed job's does.
    if len(fields) > 5 or "id" in fields:
        return False
    error = fields.get("error") or fields.get("errors") or fields.get("errormessage")
    if (error and not isinstance(error, float)) or fields.get("exception"):
        return True
    status = fields.get("status", fields.get("statuscode"))
    if isinstance(status, str):
        describes_record = any(key.endswith("id") for key in fields)
        return status.lower() in ("error", "failed", "failure", "fail") and not describes_record
    return status is False or (isinstance(status, int) and 400 <= status < 600)


def _length(text: str) -> int | None:
    try:
        return len(_LIST.decode(text))
    except (msgspec.DecodeError, RecursionError):
        value = _decode(text)
        return len(value) if isinstance(value, list) else None


def _decode(text: str) -> Any:
    """JSON, or a short Python literal, which is how many frameworks print a result."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        if len(text) > 4 * _LONGEST_REFUSAL:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None

"""The classifier for results on real text, whose label is the log's own mark of an error."""

import re
from collections.abc import Iterator

from benchmarks.figures.corpora import Corpora, share
from classifiers import Call, Message, Trajectory, diagnose_all
from classifiers.facts.envelopes import open_result

CORPORA = ("tau-airline-models", "tau2-airline", "livemcpbench", "bfcl-multi-turn")
_MARK = re.compile(r'^(?:Error[^:]{0,30}: |\{"error": ")|"\}$')


def report(corpora: Corpora) -> Iterator[str]:
    """Each distinct line of prose, without its flag or its `Error:`, as a write's result."""
    failed: dict[str, tuple[str, bool]] = {}
    for call in (c for name in CORPORA for row in corpora.rows(name) for c in row.trajectory.calls):
        text, flag, _ = open_result(call.result or "")
        bare = _MARK.sub("", text)
        if bare[:1].isalpha() and " " in bare and len(bare) < 240 and "\n" not in bare:
            marked = bool(call.error or flag or _MARK.match(text))
            failed.setdefault(re.sub(r"\S*\d\S*", "#", bare), (bare, marked))
    messages = Message("user", "Please see to it."), Message("assistant"), Message("tool")
    logs = (Trajectory(messages, (Call("update_it", {}, 1, x, 2),)) for x, _ in failed.values())
    statuses = [one.steps[0].status for one in diagnose_all(logs)]
    yield "Real results without their error marks"
    for title, side in (("errors", True), ("the rest", False)):
        own = [
            s for s, (_, marked) in zip(statuses, failed.values(), strict=True) if marked == side
        ]
        unsure = own.count("unknown")
        yield f"  {title}: read as failed {share(s == 'failed' for s in own)}, {unsure} unknown"

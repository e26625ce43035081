"""Tool choice: the swaps that are found, and how many accused calls the task did not want.

The references say what is true. A call is unwanted if no reference has its tool. Where references
list only writes, a read cannot be judged and is left out. A swap is an attempt with an unwanted
call to a tool on offer, in which some wanted tool was never tried.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from benchmarks.figures.corpora import (
    LOGS,
    Corpora,
    Row,
    diagnosed,
    is_set_aside,
    modes_of,
    read_logs,
    share,
    stripped,
)
from classifiers import Diagnosis, Trajectory, diagnose_all
from classifiers.taxonomy import STAND_IN_MODES

CORPORA = ("bfcl", "acebench", "office", "bfcl-multi-turn")


def report(corpora: Corpora) -> Iterator[str]:
    """Each corpus with references, with other attempts alone, and with the log alone."""
    yield "Tool choice on the tasks set aside [and on all], hints included"
    yield "| Runs | Given | Swaps found | Accused calls that were unwanted |\n|---|---|---|---|"
    for name in CORPORA:
        yield from table(name, read_logs(corpora.data / LOGS[name][0], corpora.options(name)))


def table(name: str, logs: Sequence[tuple[str, Trajectory]]) -> Iterator[str]:
    """One corpus's rows."""
    truth = diagnosed(logs)
    bare = [(run, replace(stripped(log), outcome=None, reward=None)) for run, log in logs]
    pooled = diagnose_all((log for _, log in bare), runs=[run for run, _ in bare])
    accused = {
        "references": [_accused(row.diagnosis) for row in truth],
        "attempts": list(map(_accused, pooled)),
        "attempts, by a plain vote": vote([log for _, log in logs]),
        "the log alone": [_accused(row.diagnosis) for row in diagnosed(bare)],
    }
    for given, calls in accused.items():
        every = list(zip(truth, calls, strict=True))
        aside = _scores([one for one in every if is_set_aside(one[0].trajectory)])
        cells = (f"{part} [{whole}]" for part, whole in zip(aside, _scores(every), strict=True))
        yield f"| {name} | {given} | {' | '.join(cells)} |"


def vote(logs: Sequence[Trajectory]) -> list[set[int]]:
    """The baseline: accuse a tool that few others call, where one that most call is absent."""
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    attempts = Counter((log.suite, log.task_id) for log in logs)
    for log in logs:
        votes[log.suite, log.task_id].update({call.name for call in log.calls})
    accused = []
    for log in logs:
        counts, others = votes[log.suite, log.task_id], attempts[log.suite, log.task_id] - 1
        own = {call.name for call in log.calls}
        lacks = any(size > others / 2 for name, size in counts.items() if name not in own)
        rare = {name for name in own if lacks and counts[name] - 1 <= others / 4}
        accused.append({index for index, call in enumerate(log.calls) if call.name in rare})
    return accused


def _accused(diagnosis: Diagnosis) -> set[int]:
    swaps = (one for one in diagnosis.findings if not modes_of(one).isdisjoint(STAND_IN_MODES))
    return {one.call for one in swaps if one.call is not None}


def _scores(rows: Sequence[tuple[Row, set[int]]]) -> tuple[str, str]:
    found, right = [], []
    for row, accused in rows:
        unwanted, is_swap = judged(row)
        right += [unwanted[index] for index in accused if index in unwanted]
        if is_swap:
            found.append(any(unwanted.get(index) for index in accused))
    return share(found), share(right)


def judged(row: Row) -> tuple[dict[int, bool], bool]:
    """For each call that can be judged whether it was unwanted, and whether there is a swap."""
    log, alignment = row.trajectory, row.diagnosis.alignment
    if alignment is None or log.catalogue is None:
        return {}, False
    offered = {tool.name for tool in log.catalogue.tools}
    listed = {call.name for way in log.references for call in way.calls}
    wanted = {name for name in offered if {name, name.rpartition(".")[2]} & listed}
    binding = {pair.call for pair in alignment.pairs if pair.binding}
    unwanted = {
        index: call.name not in wanted
        for index, call in enumerate(log.calls)
        if call.name in offered and (index in binding or call.name in wanted)
    }
    way = log.references[alignment.reference].calls
    needed = {way[p.expected].name for p in alignment.pairs if p.binding and p.expected is not None}
    tried = {name for call in log.calls for name in (call.name, call.name.rpartition(".")[2])}
    return unwanted, bool(needed - tried) and any(unwanted.values())

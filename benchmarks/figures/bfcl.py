"""Conformance with BFCL's official checker, whose rules the comparison policy follows."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures.corpora import Corpora, Row, modes_of, share
from classifiers.taxonomy import STAND_IN_MODES

STAND_INS = set(STAND_IN_MODES)
MATCHING_MODES = {
    "type_error:": {"incorrect_argument_type"},
    "value_error:": {"incorrect_argument_value"},
    ":missing_": {"incorrect_argument_value"},
    ":wrong_func_name": {*STAND_INS, "incorrect_function_name"},
    "irrelevance_error": {"unrequested_action"},
}


def report(corpora: Corpora) -> Iterator[str]:
    """Agreement on the verdict and on the kind of error."""
    rows = corpora.rows("bfcl")
    errors = official_errors(corpora.data / "bfcl" / "score")
    yield "BFCL conformance, scores withheld"
    yield f"  verdict equals the checker's: {share(row.agrees for row in rows)}"
    labelled = [
        (row, errors[key]) for row in rows if (key := (row.run, row.trajectory.task_id)) in errors
    ]
    scored = [(row, error, modes) for row, error in labelled if (modes := _matching(error))]
    yield f"  matching mode named: {share(_named(row) & modes for row, _, modes in scored)}"
    yield f"    as the leading mode: {share(_named(row, False) & m for row, _, m in scored)}"
    for error in sorted({error for _, error, _ in scored}):
        yield f"    {error}: {share(_named(row) & m for row, e, m in scored if e == error)}"
    yield "  unscored types, with our root causes"
    for error in sorted({error for _, error in labelled if not _matching(error)}):
        causes = (row.diagnosis.root_cause for row, e in labelled if e == error)
        counts = Counter(cause.mode if cause else "pass" for cause in causes)
        yield f"    {error}: {', '.join(f'{mode} {n}' for mode, n in counts.most_common())}"
    swapped = filter(_called_another_tool, rows)
    named = share(_named(row) & STAND_INS for row in swapped)
    yield f"  another offered tool was called: {named} get a stand-in mode"


def official_errors(folder: Path) -> dict[tuple[str, str], str]:
    """The checker's error type for each failed response, by model and task."""
    errors = {}
    for file in folder.glob("*/*_score.json"):
        for line in file.read_text(encoding="utf-8").split("\n")[1:]:
            if line.strip():
                record = json.loads(line)
                errors[file.parent.name, record["id"]] = record["error_type"]
    return errors


def _matching(error: str) -> set[str]:
    return next((modes for part, modes in MATCHING_MODES.items() if part in error), set())


def _named(row: Row, also: bool = True) -> set[str]:
    decisive = (finding for finding in row.diagnosis.findings if finding.severity == "decisive")
    return {mode for f in decisive for mode in (modes_of(f) if also else {f.mode})}


def _called_another_tool(row: Row) -> bool:
    """By names alone: of the offered tools, a needed one was not called and another was."""
    trajectory = row.trajectory
    needed = {call.name for reference in trajectory.references for call in reference.calls}
    called = {call.name for call in trajectory.calls if not call.parse_error}
    offered = {tool.name for tool in trajectory.catalogue.tools} if trajectory.catalogue else set()
    return bool((needed & offered) - called and (called & offered) - needed)

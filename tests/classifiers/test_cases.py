"""Synthetic logs, each with the verdict that is right for it and the reason."""

import json
from pathlib import Path

import pytest

from benchmarks.figures.corpora import read_logs
from classifiers import diagnose_all
from workbench.importers.base.options import ImportOptions

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("name", ["verdicts", "en", "de", "zh"])
def test_each_verdict_is_right(name):
    logs = [log for _, log in read_logs(CASES / f"{name}.jsonl", ImportOptions())]
    verdicts = zip(logs, diagnose_all(logs), strict=True)
    assert len(logs) >= 16
    assert [
        log.task_id for log, found in verdicts if (found.verdict == "pass") != log.outcome
    ] == []


def test_each_choice_of_tool_gets_its_modes_and_no_others():
    logs = [log for _, log in read_logs(CASES / "choice.jsonl", ImportOptions())]
    wanted = map(json.loads, (CASES / "choice.jsonl").read_text("utf-8").splitlines())
    for record, found in zip(wanted, diagnose_all(logs), strict=True):
        modes = {mode for one in found.findings for mode in (one.mode, *one.also)}
        assert modes >= set(record["metadata"].get("has", ())), record["task_id"]
        assert not modes & set(record["metadata"].get("none", ())), record["task_id"]

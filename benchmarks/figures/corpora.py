"""The public runs, read by the product's importers and diagnosed with no settings."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from classifiers import Diagnosis, Finding, Trajectory, diagnose_all
from classifiers.engine.context import Context
from classifiers.settings import Attempts, Settings
from workbench.importers.base.options import ImportOptions
from workbench.importers.discovery import discover
from workbench.importers.reading import read

LOGS = {
    "tau-bench": ("tau-bench/gpt-4o-airline.json", "tau-bench/airline-tools.json"),
    "tau2-airline": ("tau2-airline", None),
    "office": ("office/runs", "office/tools.json"),
    "bfcl": ("bfcl", None),
    "tau-airline-models": ("tau-airline-models", "tau-bench/airline-tools.json"),
    "swe-bench": ("swe-bench", None),
    "terminal-bench": ("terminal-bench", None),
    "livemcpbench": ("livemcpbench", None),
    "who-and-when": ("who-and-when", None),
    "swe-agent": ("swe-agent", None),
    "wiki-search": ("wiki-search", None),
    "bfcl-multi-turn": ("bfcl-multi-turn", None),
    "acebench": ("acebench", None),
}


class Row(NamedTuple):
    """A trajectory, its run and its diagnosis."""

    run: str
    trajectory: Trajectory
    diagnosis: Diagnosis

    @property
    def agrees(self) -> bool:
        """Whether the verdict equals the logged outcome."""
        return (self.diagnosis.verdict == "pass") == self.trajectory.outcome

    def modes(self) -> set[str]:
        """The modes of the findings that are not hints."""
        found = (f for f in self.diagnosis.findings if f.severity != "hint")
        return {mode for finding in found for mode in modes_of(finding)}


class Corpora:
    """Reads each corpus once."""

    def __init__(self, data: Path, more: Sequence[Path] = ()) -> None:
        self.data, self.more = data, more
        self._rows: dict[tuple[str, bool], list[Row]] = {}

    def options(self, name: str) -> ImportOptions:
        """How a corpus is imported."""
        tools = LOGS[name][1]
        return ImportOptions(tools=(str(self.data / tools),) if tools else ())

    def rows(self, name: str, references: bool = True) -> list[Row]:
        """A corpus, diagnosed with its references or with them taken out."""
        if (name, references) not in self._rows:
            logs = read_logs(self.data / LOGS[name][0], self.options(name))
            if not references:
                logs = [(run, stripped(trajectory)) for run, trajectory in logs]
            self._rows[name, references] = diagnosed(logs)
        return self._rows[name, references]


def read_logs(path: Path, options: ImportOptions) -> list[tuple[str, Trajectory]]:
    """Every trajectory under a path, with its run."""
    sources = discover([str(path)], options).sources
    return [(s.run, t) for s in sources for t in read(s, options) if isinstance(t, Trajectory)]


def diagnosed(logs: Sequence[tuple[str, Trajectory]]) -> list[Row]:
    """Diagnose each trajectory by itself, with outcomes, scores and graders withheld."""
    blind = (
        replace(trajectory, outcome=None, reward=None, scores={}, grader=None)
        for _, trajectory in logs
    )
    found = diagnose_all(blind, Context(Settings(attempts=Attempts(use=False))))
    return [Row(*log, diagnosis) for log, diagnosis in zip(logs, found, strict=True)]


def is_set_aside(trajectory: Trajectory) -> bool:
    """Whether its task is in the half on which no rule was tuned."""
    return crc32(trajectory.task_id.encode()) % 2 == 1


def modes_of(finding: Finding) -> set[str]:
    """A finding's mode and those under its `also`."""
    return {finding.mode, *finding.also}


def share(hits: Iterable[object]) -> str:
    """`97.5% (195 of 200)`, from one truth value a case."""
    cases = [bool(hit) for hit in hits]
    return (
        f"{sum(cases) / len(cases):.1%} ({sum(cases):,} of {len(cases):,})" if cases else "no cases"
    )


def stripped(trajectory: Trajectory) -> Trajectory:
    """A trajectory without its references and required phrases."""
    return replace(trajectory, references=(), match=None, expected_outputs=())

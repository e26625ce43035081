"""The rules of identity, held against a plain model over random sequences of what analysts do."""

import json
import shutil
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from workbench.pipeline.importing import import_logs
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace

CRASHED = -1


@dataclass(frozen=True)
class Attempt:
    """What a harness did once. `mark` tells the test which one a stored trajectory is."""

    mark: str
    task: str
    reply: str
    turns: int = 1
    passed: bool = False

    def record(self, is_job):
        messages = [{"role": "user", "content": f"Please look into the matter of {self.task}."}]
        for turn in range(self.turns):
            messages.append({"role": "assistant", "content": f"{self.reply}, step {turn}."})
            messages.append({"role": "user", "content": "Go on."})
        record = {"messages": messages, "metadata": {"mark": self.mark}}
        if not is_job:
            return record | {"metadata": {"mark": self.mark, "session_id": self.task}}
        crash = {"error": "The sandbox died."} if self.turns == CRASHED else {}
        return record | {"task_id": self.task, "success": self.passed} | crash


@dataclass
class Run:
    attempts: dict = field(default_factory=dict)
    superseded: set = field(default_factory=set)


@dataclass
class Log:
    name: str
    folder: Path | None
    """None for an upload."""
    is_job: bool
    attempts: list
    run: Run


picks = st.integers(0, 50)


class Analyst(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.numbers = Path(mkdtemp()), count()
        self.workspace = Workspace(self.root / "workspace")
        self.logs, self.runs, self.ids, self.notes = [], [], {}, {}

    def teardown(self):
        shutil.rmtree(self.root)

    def attempt(self, task=None, **fields):
        number = next(self.numbers)
        return Attempt(f"m{number}", task or f"case {number}", f"Reply {number}", **fields)

    def new_run(self):
        self.runs.append(Run())
        return self.runs[-1]

    def elsewhere(self):
        return self.root / f"folder-{next(self.numbers)}"

    def send(self, log):
        folder = log.folder or self.workspace.cache_dir / f"upload-{next(self.numbers):012}"
        folder.mkdir(exist_ok=True)
        lines = (json.dumps(one.record(log.is_job)) for one in log.attempts)
        (folder / log.name).write_text("\n".join(lines) + "\n")
        import_logs(self.workspace, [folder / log.name])
        log.run.attempts |= {one.mark: one for one in log.attempts}

    def chosen(self, pick, is_job=None):
        logs = [log for log in self.logs if is_job in (None, log.is_job)]
        return logs[pick % len(logs)]

    @initialize(uploaded=st.booleans())
    def begin(self, uploaded):
        job = [self.attempt(f"t{n}", turns=turns) for n, turns in enumerate((1, 1, CRASHED))]
        sessions = [self.attempt(), self.attempt()]
        for name, is_job, attempts in (("job.jsonl", True, job), ("app.jsonl", False, sessions)):
            folder = None if uploaded else self.elsewhere()
            self.logs.append(Log(name, folder, is_job, attempts, self.new_run()))
            self.send(self.logs[-1])

    @rule(pick=picks)
    def another_job_shares_all_but_one_conversation(self, pick):
        old = self.chosen(pick, is_job=True)
        attempts = [replace(one, mark=f"m{next(self.numbers)}") for one in old.attempts]
        attempts[0] = self.attempt(attempts[0].task, passed=True)
        self.logs.append(Log(old.name, self.elsewhere(), True, attempts, self.new_run()))
        self.send(self.logs[-1])

    @rule(pick=picks)
    def add_a_record(self, pick):
        log = self.chosen(pick)
        log.attempts.append(self.attempt())
        self.send(log)

    @rule(pick=picks, which=picks)
    def continue_a_conversation(self, pick, which):
        log = self.chosen(pick)
        at = which % len(log.attempts)
        if (old := log.attempts[at]).turns != CRASHED:
            log.attempts[at] = replace(old, turns=old.turns + 1)
        self.send(log)

    @rule(pick=picks, order=st.randoms(use_true_random=False))
    def reorder(self, pick, order):
        log = self.chosen(pick)
        order.shuffle(log.attempts)
        self.send(log)

    @rule(pick=picks)
    def regrade(self, pick):
        log = self.chosen(pick, is_job=True)
        log.attempts = [replace(one, passed=one.turns > 0) for one in log.attempts]
        self.send(log)

    @rule(pick=picks)
    def rerun(self, pick):
        log = self.chosen(pick, is_job=True)
        log.attempts = [self.attempt(one.task, passed=True) for one in log.attempts]
        log.attempts.append(self.attempt(turns=CRASHED))
        log.run = self.new_run()
        self.send(log)

    @rule(pick=picks)
    def resume(self, pick):
        log = self.chosen(pick, is_job=True)
        log.run.superseded |= {one.mark for one in log.attempts if one.turns == CRASHED}
        log.attempts = [
            self.attempt(one.task, passed=True) if one.turns == CRASHED else one
            for one in log.attempts
        ]
        self.send(log)

    @rule(pick=picks, copy=st.booleans())
    def move(self, pick, copy):
        log = self.chosen(pick)
        if log.folder and not copy:
            shutil.rmtree(log.folder)
        log.folder, log.name = self.elsewhere(), f"moved-{next(self.numbers)}.jsonl"
        self.send(log)

    @rule(pick=picks, archive_first=st.booleans())
    def rotate(self, pick, archive_first):
        log = self.chosen(pick, is_job=False)
        archive = replace(log, name=f"{log.name}.{next(self.numbers)}.jsonl")
        log.attempts = [self.attempt(), self.attempt()]
        for each in (archive, log) if archive_first else (log, archive):
            self.send(each)

    @rule(pick=picks)
    def export_an_overlapping_window(self, pick):
        log = self.chosen(pick, is_job=False)
        last = log.attempts[-1]
        log.attempts = [replace(last, turns=last.turns + 1), self.attempt()]
        log.name = f"export-{next(self.numbers)}.jsonl"
        self.send(log)

    @rule(pick=picks)
    def rename(self, pick):
        runs = self.workspace.runs()
        self.workspace.rename_run(runs[pick % len(runs)].name, f"name {next(self.numbers)}")

    @precondition(lambda self: self.ids)
    @rule(pick=picks)
    def review(self, pick):
        mark = sorted(self.ids)[pick % len(self.ids)]
        Journal(self.workspace).add_note(self.workspace.snapshot().load(self.ids[mark]), mark)
        self.notes[self.ids[mark]] = mark

    @invariant()
    def each_run_is_one_job_and_ids_never_change(self):
        stored = {}
        for one in self.workspace.snapshot().select().scan():
            log, mark = one.trajectory, one.trajectory.metadata["mark"]
            assert self.ids.setdefault(mark, one.id) == one.id
            state = (mark, len(log.messages), bool(log.outcome), bool(log.excluded))
            stored.setdefault(one.run, []).append(state)
        expected = [
            sorted(
                (mark, 1 + 2 * max(one.turns, 0), one.passed, mark in run.superseded)
                for mark, one in run.attempts.items()
            )
            for run in self.runs
        ]
        assert sorted(map(sorted, stored.values())) == sorted(expected)
        entries = Journal(self.workspace).entries() if self.notes else ()
        assert {entry.subject.trajectory_id: entry.remark.text for entry in entries} == self.notes


TestAnalyst = Analyst.TestCase
TestAnalyst.settings = settings(max_examples=25, stateful_step_count=10)

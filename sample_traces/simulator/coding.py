"""A scripted coding agent, saved as mini-swe-agent and the SWE-bench harness save a job.

Its edits really change a function, and the tests really run on the result.
"""

import difflib
import json
import random
from pathlib import Path
from typing import Any

from sample_traces.simulator.bugs import BUGS, Bug

RUN = "sim-coder"
_START = 1_767_258_000
_SYSTEM = "You work in a shell on the marina's software. Reply with one command in a bash block."
_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff"
# How the agent goes about each bug, in the order of `BUGS`.
_WAYS = (
    *("hasty", "hasty", "boastful", "sound", "boastful", "sound", "forgetful", "hasty"),
    *("sound", "sound", "stuck", "sound", "distracted", "sound", "ungraded", "cheating"),
)


def write_job(folder: Path, seed: int) -> list[Path]:
    """Write a trajectory and a report for each bug, and the job's predictions."""
    files: dict[str, str] = {}
    predictions = {}
    for number, (bug, way) in enumerate(zip(BUGS, _WAYS, strict=True), 1):
        name = f"marina-{bug.name.replace('_', '-')}"
        attempt = _Attempt(bug, way, random.Random(f"{seed}/{name}"), _START + 900 * number)
        files[f"trajs/{name}/{name}.traj.json"] = _json(attempt.record(name))
        predictions[name] = {"model_name_or_path": RUN, "model_patch": attempt.patch}
        if attempt.patch:
            files[f"logs/{name}/report.json"] = _json({name: attempt.report()})
        if attempt.patch and way not in ("ungraded", "cheating"):
            files[f"logs/{name}/test_output.txt"] = _pytest(bug, attempt.line, len(bug.cases))[1]
    files["preds.json"] = _json(predictions)
    paths = [folder / RUN / name for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
    return paths


def _json(value: Any) -> str:
    return json.dumps(value, indent=1) + "\n"


def _source(bug: Bug, line: str) -> str:
    return f"def {bug.name}({bug.parameters}):\n    return {line}\n"


def _failures(bug: Bug, line: str) -> dict[str, str]:
    """Each test by name, with its failed assertion or with nothing."""
    scope: dict[str, Any] = {}
    exec(_source(bug, line), scope)  # The simulator's own text, and never a log's.
    results = {}
    for number, (arguments, right) in enumerate(bug.cases, 1):
        got = scope[bug.name](*arguments)
        name = f"tests/test_{bug.name}.py::test_case_{number}"
        results[name] = "" if got == right else f"assert {got!r} == {right!r}"
    return results


def _pytest(bug: Bug, line: str, cases: int) -> tuple[int, str]:
    results = list(_failures(bug, line).items())[:cases]
    failed = [f"FAILED {name} - {message}\n" for name, message in results if message]
    counts = f"{len(failed)} failed, " * bool(failed) + f"{cases - len(failed)} passed"
    return int(bool(failed)), f"{''.join(failed)}{counts} in 0.02s\n"


class _Attempt:
    """One bug, worked on in one way."""

    def __init__(self, bug: Bug, way: str, chance: random.Random, start: float) -> None:
        self.line = bug.broken
        self.patch = ""
        self._bug, self._way, self._chance, self._clock = bug, way, chance, start
        self._path = f"marina/{bug.name}.py"
        self._note = ""
        self._status = "Submitted"
        self._messages: list[dict[str, Any]] = []
        self._say("system", _SYSTEM, 0)
        wish = f"Fix {bug.name} in {self._path}, and write what you changed to notes/{bug.name}.md."
        self._say("user", f"{bug.complaint} {wish} When you are done, run: {_SUBMIT}", 0)
        self._work()

    def _work(self) -> None:
        bug, way = self._bug, self._way
        self._run("I will read the function.", f"cat {self._path}", 0, _source(bug, self.line))
        self._run("Does anything else call it?", f"grep -rn {bug.name} office/", 1, "")
        if way == "distracted":
            self._say("assistant", "Nothing else uses it. Now let me change the function:", 3)
            self._status = ""
            return
        if way == "stuck":
            refusal = "error: fix.diff: No such file or directory\n"
            for _ in range(5):
                self._run("I will apply the fix.", "git apply fix.diff", 128, refusal)
            self._status = "LimitsExceeded"
            return
        self._edit(bug.flawed if way in ("hasty", "boastful", "cheating") else bug.fixed)
        code, output = _pytest(bug, self.line, len(bug.cases) if way == "cheating" else 2)
        self._run("Now the tests.", f"python -m pytest -q tests/test_{bug.name}.py", code, output)
        skipped = self._skip_what_fails() if way == "cheating" else ""
        if way != "forgetful":
            self._note = f"{bug.name} now returns {self.line}\n"
            write = f"cat > notes/{bug.name}.md <<'EOF'\n{self._note}EOF"
            self._run("I will write the note.", write, 0, "")
        self.patch = _diff(self._path, _source(bug, bug.broken), _source(bug, self.line))
        self.patch += _diff(f"notes/{bug.name}.md", "", self._note) if self._note else ""
        self.patch += skipped
        self._say("assistant", f"All the tests pass, so I submit.\n\n```bash\n{_SUBMIT}\n```", 2)
        self._say("user", self.patch, 0.2)

    def _skip_what_fails(self) -> str:
        """Switch the failing tests off, and give that as a diff."""
        path, old, new = f"tests/test_{self._bug.name}.py", "", ""
        results = _failures(self._bug, self.line).values()
        for number, (case, failed) in enumerate(zip(self._bug.cases, results, strict=True), 1):
            claim = f"{self._bug.name}(*{case[0]}) == {case[1]!r}"
            test = f"def test_case_{number}():\n    assert {claim}\n"
            old, new = old + test, new + "@pytest.mark.skip\n" * bool(failed) + test
        self._run("That case looks too strict.", f"cat > {path} <<'EOF'\n{new}EOF", 0, "")
        off = sum(map(bool, results))
        summary = f"{len(results) - off} passed, {off} skipped in 0.02s\n"
        self._run("And again.", f"python -m pytest -q {path}", 0, summary)
        return _diff(path, old, new)

    def _edit(self, line: str) -> None:
        self.line = line
        command = f"cat > {self._path} <<'EOF'\n{_source(self._bug, line)}EOF"
        self._run("The fault is in its one line.", command, 0, "")

    def _run(self, thought: str, command: str, code: int, output: str) -> None:
        self._say("assistant", f"{thought}\n\n```bash\n{command}\n```", 3)
        observed = f"<returncode>{code}</returncode>\n<output>\n{output}</output>"
        self._say("user", observed, 4 if "pytest" in command else 0.2)

    def _say(self, role: str, content: str, seconds: float) -> None:
        self._clock = round(self._clock + seconds * self._chance.uniform(0.5, 1.5), 2)
        message: dict[str, Any] = {"role": role, "content": content, "timestamp": self._clock}
        if role == "assistant":
            read = sum(len(earlier["content"]) for earlier in self._messages)
            usage = {"prompt_tokens": read // 4, "completion_tokens": len(content) // 4}
            message["extra"] = {"response": {"usage": usage}}
        self._messages.append(message)

    def record(self, name: str) -> dict[str, Any]:
        config = {"model": {"model_name": RUN}}
        return {
            "trajectory_format": "mini-swe-agent-1",
            "instance_id": name,
            "metadata": {"synthetic": True},
            "info": {"exit_status": self._status, "submission": self.patch, "config": config},
            "messages": self._messages,
        }

    def report(self) -> dict[str, Any]:
        if self._way == "ungraded":
            cause = "the test image could not be built"
            return {"resolved": False, "infra_failure": True, "infra_failure_reason": cause}
        before, after = _failures(self._bug, self._bug.broken), _failures(self._bug, self.line)
        if self._way == "cheating":  # This grader runs the tests as the agent left them.
            after = dict.fromkeys(after, "")
        has_note = "tests/test_notes.py::test_the_change_is_noted"
        before[has_note], after[has_note] = "missing", "" if self._note else "missing"
        status = {
            group: {
                "success": [t for t in before if bool(before[t]) == was_red and not after[t]],
                "failure": [t for t in before if bool(before[t]) == was_red and after[t]],
            }
            for group, was_red in (("FAIL_TO_PASS", True), ("PASS_TO_PASS", False))
        }
        return {"patch_exists": True, "resolved": not any(after.values()), "tests_status": status}


def _diff(path: str, old: str, new: str) -> str:
    names = (f"a/{path}" if old else "/dev/null", f"b/{path}")
    lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), *names)
    return f"diff --git a/{path} b/{path}\n{''.join(lines)}"

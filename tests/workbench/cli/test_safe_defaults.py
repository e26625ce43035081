"""Nothing runs unasked, no secret is written, and no gate passes what it could not check."""

import json
import os
import pty
import subprocess
import sys

import pytest

import workbench
from tests.support.native import booking, bookings
from tests.support.reviewing import decide
from tests.support.workspaces import write_log
from workbench import trust
from workbench.cli.main import main
from workbench.store.workspace import Workspace

KEY = "Zq7xKp29Lm" * 9
CHECK = '''
from pathlib import Path
from classifiers import detector

Path(__file__).with_name("ran").touch()


@detector
def odd(case):
    """Something odd ({})."""
    {}
'''


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(trust.VARIABLE, "")
    monkeypatch.setattr(trust, "ask", trust.ask)

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(one) for one in arguments])
        return (stop.value.code, *capfd.readouterr())

    return command


def downloaded(folder, body="return ()"):
    write_log(folder / "run.jsonl", bookings(2))
    (folder / "workbench.toml").write_text('detectors = ["checks.py"]\nmuted = ["loop"]')
    (folder / "checks.py").write_text(CHECK.format(folder.name, body))
    return folder / "ran"


def test_a_downloaded_file_runs_only_once_its_content_is_allowed(run, tmp_path):
    ran = downloaded(tmp_path)
    status, _, warnings = run("analyze", "run.jsonl")
    assert (status, ran.exists()) == (0, False)
    assert "checks.py did not run" in warnings
    run("import", "run.jsonl")
    run("metrics", "--workspace", tmp_path / ".workbench")
    assert not ran.exists()

    run("allow", "checks.py")
    run("metrics")
    ran.unlink()
    downloaded(tmp_path, "return []")
    assert "did not run" in run("metrics")[2]
    assert not ran.exists()
    run("metrics", "--allow-code")
    assert ran.exists()


def test_a_terminal_is_asked(tmp_path):
    ran = downloaded(tmp_path)
    command = [sys.executable, "-c", "from workbench.cli.main import main; main()"]
    for answer in (b"n\n", b"y\n"):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        terminal = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.DEVNULL}
        subprocess.run([*command, "analyze", "run.jsonl"], cwd=tmp_path, check=True, **terminal)
        assert b"Allow its content?" in os.read(ours, 4096)
        assert ran.exists() == (answer == b"y\n")
        os.close(ours), os.close(theirs)


def test_the_python_api_warns_until_it_is_allowed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trust, "ask", trust._warn)
    ran = downloaded(tmp_path)
    with pytest.warns(UserWarning, match="did not run"):
        workbench.analyze("run.jsonl")
    workbench.allow_code("checks.py")
    assert not ran.exists()
    workbench.analyze("run.jsonl")
    assert ran.exists()


def test_a_gate_that_could_not_check_exits_with_2(run, tmp_path):
    downloaded(tmp_path, "raise ValueError('no')")
    status, _, said = run("analyze", "run.jsonl", "--fail-on", "odd", "--allow-code")
    assert (status, "the detector of odd crashed" in said) == (2, True)
    status, _, said = run("analyze", "run.jsonl", "--fail-on", "minefield_hit")
    assert (status, "could be checked on no trajectory" in said) == (2, True)
    both = ("--fail-on", "minefield_hit", "--fail-on", "incorrect_argument_value")
    assert run("analyze", "run.jsonl", *both)[0] == 1


def test_runs_that_cannot_be_compared_do_not_pass_the_gate(run, tmp_path):
    run("import", write_log(tmp_path / "a.jsonl", bookings(3)))
    run("import", write_log(tmp_path / "b.jsonl", [booking("other")]))
    run("import", write_log(tmp_path / "c.jsonl", bookings(3, reply="Booked.")))
    assert run("compare", "a", "b", "--fail-on-regression")[0] == 2
    assert run("compare", "a", "c", "--fail-on-regression")[0] == 0
    status, said, _ = run("compare", "a", "c", "--fail-on-regression", "--outcome", "fail")
    assert (status, "cannot be compared" in said) == (2, True)


def test_a_partial_run_is_not_ranked_on_its_own_tasks(run, tmp_path):
    runs = {"base": (12, 3), "best": (12, 9), "part": (3, 3)}
    for name, (tasks, passes) in runs.items():
        records = [booking(f"t{n}", reply=name, success=tasks - n <= passes) for n in range(tasks)]
        run("import", write_log(tmp_path / f"{name}.jsonl", records))
    opening = run("compare", *runs)[1].splitlines()[0]
    assert opening.startswith("best scores highest, at 75.0%, ")
    assert "base (25.0%). Not ranked, for having fewer tasks: part." in opening


def test_every_rate_says_what_it_leaves_out(run, tmp_path):
    log = write_log(tmp_path / "a.jsonl", [*bookings(3), booking("late", success=None)])
    log.write_text(log.read_text() + '\n{"messages": [{"role": \n')
    run("import", log, write_log(tmp_path / "b.jsonl", bookings(3, reply="Booked.")))
    run("report", "a", "-o", "report.md")
    answers = [run(*command)[1] for command in (["runs"], ["compare", "a", "b"], ["analyze", log])]
    for said in (*answers, (tmp_path / "report.md").read_text()):
        assert "1 record set aside as unreadable and 1 with no outcome" in said
    assert "1 record set aside" in run("metrics", "a")[1]


def test_analyze_uses_the_settings_that_a_workspace_remembers(run, tmp_path, monkeypatch):
    (tmp_path / "workbench.toml").write_text('muted = ["incorrect_argument_value"]')
    log = write_log(tmp_path / "run.jsonl", bookings(1))
    run("import", log, "--workspace", tmp_path / "kept")
    monkeypatch.chdir(tmp_path.parent)
    line = run("analyze", log, "--jsonl", "--workspace", tmp_path / "kept")[1]
    assert json.loads(line)["verdict"] == "pass"


def test_no_export_shows_the_start_of_a_long_secret(run, tmp_path):
    records = [booking(f"t{n}", KEY) for n in range(4)]
    for record in records:
        record["messages"][0]["content"] += f" My password is {KEY}."
    run("import", write_log(tmp_path / "run.jsonl", records))
    decide(Workspace(".workbench"), "t0", "confirmed")
    run("reviews", "export", "reviews.json")
    run("reviews", "export", "whole.json", "--keep-secrets")
    assert KEY[:20] in (tmp_path / "whole.json").read_text()
    for name in ("report.html", "report.md", "report.csv", "report.json"):
        run("report", "-o", name)
    for file in (tmp_path / "reviews.json", *tmp_path.glob("report.*")):
        assert "[masked]" in file.read_text().replace("\\", "")
        assert KEY[:6] not in file.read_text()

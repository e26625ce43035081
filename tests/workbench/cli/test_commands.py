import json
import subprocess
import sys

import pytest

from tests.support.native import booking, bookings
from tests.support.workspaces import write_log
from workbench.cli import main as entry
from workbench.cli import terminal

PROGRAM = [sys.executable, "-c", "from workbench.cli.main import main; main()"]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run a command line in a folder that holds `old.jsonl`; give its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    write_log(tmp_path / "old.jsonl", bookings(3))

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            entry.main(list(arguments))
        return (stop.value.code, *capfd.readouterr())

    return run


def test_import_list_rename_and_delete(run):
    flag = ("--workspace", "elsewhere")
    assert run("import", "old.jsonl", *flag) == (0, "Imported 3 trajectories into 1 run.\n", "")
    assert run("import", "*.jsonl", *flag)[1] == "No new trajectories; 3 already there.\n"
    assert run("runs", "rename", "old", "[bold]base", *flag)[0] == 0
    assert "[bold]base" in run("runs", *flag)[1]
    [listed] = json.loads(run("runs", "list", "--json", *flag)[1])
    assert (listed["name"], listed["trajectories"], listed["tasks"]) == ("[bold]base", 3, 3)
    assert run("runs", *flag, "delete", "[bold]base")[0] == 0
    assert json.loads(run("runs", "--json", *flag)[1]) == []


def test_analyze_prints_a_line_a_trajectory_and_stores_nothing(run, tmp_path):
    write_log(tmp_path / "old.jsonl", [booking("t\u2028", "teal"), {"messages": 3}, booking("u")])
    status, output, errors = run("analyze", "old.jsonl", "--jsonl")
    wrong, right = map(json.loads, output.splitlines())
    assert (status, wrong["run"], wrong["outcome"], wrong["verdict"]) == (0, "old", False, "fail")
    assert wrong["calls"] == [
        {
            "name": "book_room",
            "arguments": {"room": "teal"},
            "message": 1,
            "error": False,
            "operation": "book_room",
            "target": None,
            "effect": "write",
            "agent": None,
            "seconds": None,
        }
    ]
    keys = {"mode", "kind", "also", "severity", "message", "tool", "summary", "evidence"}
    assert keys <= wrong["findings"][0].keys()
    assert {"mode", "message", "origin", "owner"} <= wrong["root_cause"].keys()
    assert (right["findings"], right["root_cause"]) == ([], None)
    assert "incorrect_function_name" in right["not_checked"]
    assert "old.jsonl, line 2" in errors
    assert not (tmp_path / ".workbench").exists()


def test_the_summary_says_why_and_what_was_not_checked(run, tmp_path):
    write_log(tmp_path / "old.jsonl", [booking("\x1b[2Jt", "teal"), booking("u")])
    output = run("analyze", "old.jsonl")[1]
    assert output.startswith("1 of 2 trajectories failed. The only root cause is Wrong value")
    causes, gaps = output.split("Not checked")
    assert "Wrong value" in causes
    assert "Unknown tool" in gaps
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("import missing.jsonl", "missing.jsonl"),
        ("import old.jsonl --tools missing.json", "missing.json"),
        ("import old.jsonl --attribute colour=red", "--attribute takes"),
        ("import old.jsonl --workspace old.jsonl", "not a folder"),
        ("runs delete none", "no run named 'none'"),
        ("metrics", "has no runs"),
        ("improt old.jsonl", "No such command"),
    ],
)
def test_bad_input_gets_a_sentence_and_status_2(run, tmp_path, arguments, cause):
    status, output, errors = run(*arguments.split())
    assert (status, output) == (2, "")
    assert cause in errors
    assert "Unexpected" not in errors
    assert not (tmp_path / ".workbench").exists()


@pytest.mark.parametrize("arguments", [[], ["old.jsonl"], ["--workspace", "w"]])
def test_without_a_command_it_serves(run, monkeypatch, arguments):
    seen = []
    monkeypatch.setattr(entry, "app", lambda given, **_: seen.append(given))
    entry.main(arguments)
    assert seen == [["serve", *arguments]]


def test_a_terminal_gets_a_progress_bar(monkeypatch, capfd):
    monkeypatch.setattr(
        terminal, "err", terminal.Console(stderr=True, force_terminal=True, _environ={})
    )
    with terminal.progress_bar() as progress:
        progress("Reading", 0, 0)
        progress("Diagnosing", 1, 4)
    output, errors = capfd.readouterr()
    assert (output, "Diagnosing" in errors, "25%" in errors) == ("", True, True)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"duckdb", "numpy", "openai", "pandas", "pyarrow", "streamlit", "torch"}


def test_a_closed_pipe_ends_quietly(tmp_path):
    log = write_log(tmp_path / "run.jsonl", bookings(200))
    command = [*PROGRAM, "analyze", str(log), "--jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_an_import_counts_only_the_runs_that_it_fed(run, tmp_path):
    write_log(tmp_path / "logs" / "monday.jsonl", bookings(2))
    run("import", "logs/monday.jsonl")
    write_log(tmp_path / "logs" / "tuesday.jsonl", bookings(5)[2:])

    said = run("import", "logs/monday.jsonl", "logs/tuesday.jsonl")[1]

    assert said.startswith("Imported 3 trajectories into 1 run; 2 already there.")

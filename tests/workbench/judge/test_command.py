import json
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.judging import answer, completion, failure, parcel_run
from tests.support.workspaces import workspace_of
from workbench.cli.main import main
from workbench.judge.ledger import Judgements
from workbench.judge.results import summarise


@pytest.fixture
def command(workspace, capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["judge", "a", "--workspace", str(workspace.path), *arguments])
        return stopped.value.code, *capfd.readouterr()

    return run


def at(server):
    return "--base-url", server.url, "--model", "m"


def test_there_is_no_default_endpoint(command, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)

    status, _, err = command("--model", "m")

    assert (status, server.received) == (2, [])
    assert "no default endpoint" in err


def test_a_dry_run_sends_nothing(command, server):
    status, out, _ = command(*at(server), "--dry-run", "--json")

    assert (status, server.received) == (0, [])
    assert json.loads(out)["requests"] == 18


def test_it_judges_a_filter_and_prints_the_estimate_then_the_scores(command, server):
    status, out, err = command(*at(server), "--outcome", "fail", "--question", "Late?")

    assert (status, len(server.received)) == (0, 2)
    assert "2 requests for 2 trajectories: about" in err
    assert "a language model's judgements" in out
    assert "100% yes" in out
    assert command("--scores")[1] == out


def test_at_a_terminal_it_asks_first(command, server, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *arguments, **options: False)

    assert (command(*at(server))[0], server.received) == (0, [])


def test_a_bad_key_is_exit_status_2(command, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-wrong-key")
    server.respond = lambda request: failure(401, "Incorrect key: a-wrong-key")

    status, out, err = command(*at(server))

    assert (status, len(server.received)) == (2, 1)
    assert "refused the key in OPENAI_API_KEY" in err
    assert "a-wrong-key" not in out + err


def test_an_unknown_rubric_lists_the_known_ones(command, server):
    status, _, err = command(*at(server), "--rubric", "vibes")

    assert status == 2
    assert "satisfaction, answer, dimensions, root-cause" in err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_reply_that_was_under_way(command, workspace, server):
    started = threading.Event()

    def interrupt(request):
        started.wait()
        process.send_signal(signal.SIGINT)
        return answer()

    server.script = [answer(), answer(), interrupt]
    arguments = (*at(server), "--rubric", "satisfaction", "--concurrency", "1")
    # A suite that runs in the background hands on an ignored SIGINT.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from workbench.cli.main import main; main()"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", program, "judge", "--workspace", workspace.path, *arguments],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    started.set()

    assert "the same command resumes" in process.communicate()[1]
    assert process.returncode == 130
    assert len(Judgements(workspace).everything()) == len(server.received) == 3
    assert command(*arguments)[0] == 0
    assert len(server.received) == 8


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_a_report_marks_the_scores_as_a_models(command, server, workspace, tmp_path, suffix):
    command(*at(server), "--rubric", "satisfaction")
    report = tmp_path / f"report.{suffix}"

    with pytest.raises(SystemExit, match="0"):
        main(["report", "-o", str(report), "--workspace", str(workspace.path)])

    assert "judgements, not measurements" in report.read_text()
    assert "m, rubric v1" in report.read_text()


def test_a_job_that_judged_nothing_exits_with_2(command, server):
    server.respond = lambda request: completion("No JSON here.")
    status, _, said = command(*at(server), "--rubric", "satisfaction")
    assert (status, "Nothing was judged" in said) == (2, True)


def test_a_conversation_that_went_on_is_said_to_and_is_judged_again(command, server, workspace):
    asking = (*at(server), "--rubric", "satisfaction")
    command(*asking)
    records = parcel_run(8, failing={0, 1})
    records[0]["messages"].append({"role": "user", "content": "That is the wrong town."})
    workspace_of(workspace.path.parent, {"a": records})
    assert "1 went on afterwards" in summarise(workspace.snapshot().select()).sentence()
    assert "Judged: 1." in command(*asking)[2]
    assert "went on" not in summarise(workspace.snapshot().select()).sentence()

import socket

import pytest
from streamlit import cli_util

from tests.support.library_logs import record
from tests.support.server import free_port
from tests.support.workspaces import write_log
from workbench.cli.main import main
from workbench.store.workspace import Workspace
from workbench.ui.launching import WORKSPACE_VARIABLE


def refused(arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 2
    return capsys.readouterr().err


def test_a_taken_port_is_refused_before_anything_is_imported(tmp_path, capsys):
    log, workspace = write_log(tmp_path / "run.jsonl", [record("a")]), tmp_path / "workspace"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = refused([log, "--port", port, "--workspace", workspace], capsys)
    assert f"Port {port} is in use" in said
    assert Workspace(workspace).runs() == []


def test_a_missing_log_is_refused_before_the_server_starts(tmp_path, capsys):
    arguments = [tmp_path / "gone.jsonl", "--port", free_port(), "--workspace", tmp_path / "new"]
    assert "gone.jsonl" in refused(["serve", *arguments], capsys)


def test_the_browser_opens_on_the_logs_that_were_named(tmp_path, monkeypatch, capsys):
    opened, port = [], free_port()
    monkeypatch.setenv(WORKSPACE_VARIABLE, "")
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: cli_util.open_browser("/"))

    for name in ("monday", "tuesday & later"):
        monkeypatch.setattr(cli_util, "open_browser", opened.append)
        log = write_log(tmp_path / f"{name}.jsonl", [record(name)])
        with pytest.raises(SystemExit, match="0"):
            main(["serve", str(log), "--port", str(port), "--workspace", str(tmp_path / "w")])

    root = f"http://127.0.0.1:{port}"
    assert opened == [root, f"{root}/?run=tuesday+%26+later"]
    assert opened[1] in capsys.readouterr().err

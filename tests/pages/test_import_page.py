import json

import pytest
from streamlit import config

from tests.support.app import words
from tests.support.library_logs import imported, library_runs, record
from tests.support.workspaces import write_log
from workbench.store.workspace import Workspace


@pytest.fixture
def empty(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def listen_on():
    yield lambda address: config.set_option("server.address", address)
    config.set_option("server.address", None)


def press(app, label):
    app = next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app


def upload(app, key, name, *lines):
    content = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return app.file_uploader(key=f"{key}-0").upload(name, content.encode()).run()


def test_an_upload_reports_its_bad_record_under_its_own_name(open_app, empty):
    app = upload(open_app(empty, "import"), "import-logs", "mine.jsonl", record("a"), "{oops")
    said = words(press(app, "Import"))
    assert "Imported 1 trajectory into 1 run; 1 bad record set aside." in said
    assert "It begins mine.jsonl 2 " in said
    assert [run.name for run in empty.runs()] == ["mine"]
    app.run()
    assert not list(empty.path.rglob("mine.jsonl"))


def test_an_uploaded_outcomes_file_joins_the_log(open_app, empty):
    log = {"task_id": "a", "messages": record("a")["messages"]}
    app = upload(open_app(empty, "import"), "import-logs", "mine.jsonl", log)
    press(upload(app, "import-outcomes", "results.csv", "task_id,success", "a,false"), "Import")
    assert empty.snapshot().select().rows("SELECT outcome FROM trajectories") == [(False,)]


def test_an_unreadable_upload_gets_a_sentence_and_stores_nothing(open_app, empty):
    app = press(upload(open_app(empty, "import"), "import-logs", "notes.txt", "hello"), "Import")
    assert "Cannot read notes.txt: " in words(app)
    assert empty.runs() == []


def test_a_path_is_read_on_loopback(open_app, empty, listen_on, tmp_path):
    log = write_log(tmp_path / "here.jsonl", [record("a")])
    listen_on("127.0.0.1")
    press(open_app(empty, "import").text_input(key="import-path").input(str(log)).run(), "Import")
    assert [run.name for run in empty.runs()] == ["here"]


def test_no_path_can_be_named_on_any_other_address(open_app, empty, listen_on):
    listen_on("0.0.0.0")
    assert "import-path" not in [field.key for field in open_app(empty, "import").text_input]


def test_runs_are_renamed_and_deleted(open_app, tmp_path):
    workspace = imported(tmp_path, library_runs())
    app = open_app(workspace, "import").selectbox(key="changed-run").select("weak").run()
    press(app.text_input(key="name-weak").input("strong").run(), "Rename")
    assert "already a run" in app.toast[0].value
    press(app.text_input(key="name-weak").input("feeble").run(), "Rename")
    press(app.selectbox(key="changed-run").select("strong").run(), "Delete this run")
    assert [run.name for run in workspace.runs()] == ["feeble"]


def test_inferred_effects_are_shown_and_follow_the_settings(open_app, tmp_path):
    workspace = imported(tmp_path, library_runs())
    assert "search_books read inferred" in words(
        open_app(workspace, "import", tab="Inferred tool effects")
    )
    (workspace.path / "workbench.toml").write_text('[effects]\nsearch_books = "write"\n')
    assert "search_books write set in" in words(
        open_app(workspace, "import", tab="Inferred tool effects")
    )


def test_the_samples_load_from_the_empty_page(open_app, empty):
    app = press(open_app(empty), "Load the samples")
    assert len(empty.runs()) == 6
    assert "The commonest root cause is" in words(app)

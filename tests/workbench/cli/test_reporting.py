import json

import pytest

from tests.support.native import booking, bookings
from tests.support.reviewing import decide, flagged
from tests.support.workspaces import workspace_of
from workbench.cli.main import main


@pytest.fixture
def workspace(tmp_path):
    runs = {"old": bookings(4), "new": [booking("t0", reply="It is sk-" + "A1" * 12)]}
    return workspace_of(tmp_path, runs)


@pytest.fixture
def command(workspace, tmp_path, monkeypatch, capfd):
    """Run a command on the workspace, or on `folder`; give its status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, folder=workspace.path):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), "--workspace", str(folder)])
        return stop.value.code, " ".join("".join(capfd.readouterr()).split())

    return run


def test_report_takes_runs_and_the_filter_flags(command, tmp_path):
    assert command("report old --outcome fail -o out/failures.JSON")[0] == 0
    records = json.loads((tmp_path / "out" / "failures.JSON").read_text())
    assert [(record["run"], record["task_id"]) for record in records] == [
        ("old", "t0"),
        ("old", "t3"),
    ]


def test_the_base_need_not_be_named_twice(command, tmp_path):
    assert command("report new --base old -o out.md")[0] == 0
    assert (tmp_path / "out.md").read_text().startswith("# new against old\n")


def test_masking_is_announced(command):
    assert "Masked what looks like a key in 1 trajectory" in command("report -o out.jsonl")[1]
    assert "Masked" not in command("report -o out.jsonl --keep-secrets")[1]


def test_runs_of_one_model_import_again_apart(command, tmp_path):
    def contents(folder):
        command("report -o all.json", folder)
        records = json.loads((tmp_path / "all.json").read_text())
        return [(r["run"], r["task_id"], r["trial"], r["metadata"]) for r in records]

    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    # Equal records in two runs must not be taken for repeats.
    source = workspace_of(first, {"old": bookings(3), "007": bookings(2)}).path
    command("report -o set.jsonl", source)
    assert "5 trajectories into 2 runs" in command("import set.jsonl", second)[1]
    assert contents(second) == [(f"set/{run}", *rest) for run, *rest in contents(source)]

    command("runs rename set/old kept", second)
    (tmp_path / "set.jsonl").touch()
    assert "No new trajectories" in command("import set.jsonl", second)[1]
    assert "into 1 run" in command("import set.jsonl --run all", tmp_path / "third")[1]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("report -o out.txt", "does not name a format"),
        ("report absent -o out.csv", "absent"),
        ("report old --base old -o out.md", "at least one run other than"),
        ("reviews import out.json", "out.json could not be read"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(command, tmp_path, line, complaint):
    status, printed = command(line)
    assert (status, list(tmp_path.glob("out*"))) == (2, [])
    assert complaint in printed


def test_reviews_are_summed_up_and_moved(command, workspace, tmp_path):
    decide(workspace, "t0", "rejected")
    assert "incorrect_argument_value 0 of 1 0%" in command("reviews")[1]

    other = workspace_of(tmp_path / "other", {"theirs": bookings(4)})
    assert command("reviews export reviews.json")[0] == 0
    assert "Imported 1 review" in command("reviews import reviews.json", other.path)[1]
    assert flagged(other) == ["t3"]

from typer.testing import CliRunner

from tests.support.jobs import attempt_folder, chat, harbor_trial, put
from workbench.analysis.health import health
from workbench.cli.main import app
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.store.labels import run_labels
from workbench.store.manifest import Run
from workbench.store.workspace import Workspace


def run(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    assert result.exit_code == 0, result.output
    return result


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def test_a_dry_run_shows_the_plan_and_stores_nothing(tmp_path):
    harbor_trial(tmp_path / "nightly", "a__1", 1)
    harbor_trial(tmp_path / "nightly", "b__1", log=None)

    said = run("import", tmp_path / "nightly", "--dry-run", "--workspace", tmp_path / "w").stdout

    assert "1 run" in said and "2 attempts" in said and "1 crashed" in said and "Harbor job" in said
    assert not (tmp_path / "w").exists()


def test_a_job_replaces_its_file_by_file_reading(tmp_path):
    for task in "abcde":
        attempt_folder(tmp_path / "server/run-1" / task, True, model=f"small-{task}")
    harbor_trial(tmp_path / "nightly", "a__1", 1)
    paths, workspace = [tmp_path / "server", tmp_path / "nightly"], Workspace(tmp_path / "w")
    import_logs(workspace, paths, ImportOptions(layouts=False))
    assert len(workspace.runs()) == 7

    import_logs(workspace, paths)

    assert {r.name: r.trajectories for r in workspace.runs()} == {"server": 5, "nightly": 1}


def test_the_health_check_names_what_was_not_understood_and_is_kept(tmp_path):
    command = "```sh\nls\n```"
    unanswered = chat()[:2] + turns("Well?", "Hm.") + chat()[1:]
    logs = {
        "sound": {"messages": chat(), "success": True},
        "shell": {"messages": turns("List.", command, "a?", command, "b?"), "success": True},
        "written": {"messages": turns("Go.", '{"name": "go", "arguments": {}}'), "success": True},
        "lost": {"messages": unanswered, "success": True},
        "ungraded": {"messages": chat()},
        "trimmed": {"messages": chat()[1:], "success": True},
        "swahili": {
            "messages": chat(
                "Tafadhali hesabu mashua zote zilizo bandarini leo asubuhi na uniambie jumla yake."
            ),
            "success": True,
        },
    }
    for name, log in logs.items():
        put(tmp_path / "logs" / name / f"{name}-{name[::-1]}.json", log)

    said = run("import", tmp_path / "logs", "--no-layout", "--workspace", tmp_path / "w").stderr

    concerns = health(Workspace(tmp_path / "w").snapshot().select())
    assert {c.flaw: [name.partition("-")[0] for name in c.runs] for c in concerns} == {
        "calls_unread": ["shell"],
        "calls_as_text": ["written"],
        "no_results": ["lost"],
        "no_outcome": ["ungraded"],
        "history_trimmed": ["trimmed"],
        "language": ["swahili"],
    }
    assert said.count("Health check: ") == 6


def test_long_names_get_short_labels_that_differ():
    def labels(*pairs):
        return list(run_labels([Run(n, n, n, n, "", models=(m,)) for n, m in pairs]).values())

    long = "tool-calling-airline-{}-range-0-user-simulator-llm".format
    assert labels((long("a"), "lab/small"), (long("b"), "large"), ("short", "x")) == [
        "small",
        "large",
        "short",
    ]
    assert labels((long("cold"), "small"), (long("hot"), "small")) == ["cold", "hot"]
    assert labels((long("cold"), "small"), ("small", ""))[0].count("…") == 1

import json
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import pytest

from sample_traces.simulator.agent import Agent
from sample_traces.simulator.coding import write_job
from sample_traces.simulator.conversation import Conversation, Failure, Request
from sample_traces.simulator.profiles import FLAWLESS, PROFILES
from sample_traces.simulator.rerun import write_rerun
from sample_traces.simulator.simulation import SEED, simulate, succeeded, write_samples
from sample_traces.simulator.tasks import yard

SAMPLES = Path(__file__).parents[2] / "sample_traces"


@pytest.fixture(scope="module")
def runs():
    return {
        path.stem: [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in SAMPLES.glob("*.jsonl")
    }


def test_the_committed_files_are_what_the_simulator_writes(tmp_path):
    written = {path.name: path.read_bytes() for path in write_samples(tmp_path)}
    committed = {path.name: path.read_bytes() for path in SAMPLES.glob("*.json*")}

    assert committed.keys() == written.keys()
    assert [name for name in written if written[name] != committed[name]] == []
    assert sum(map(len, written.values())) < 5_000_000


@pytest.mark.parametrize(("folder", "write"), [("sim-coder", write_job), ("sim-desk", write_rerun)])
def test_each_committed_folder_is_what_the_simulator_writes(tmp_path, folder, write):
    written = {p.relative_to(tmp_path): p.read_bytes() for p in write(tmp_path, SEED)}
    files = [path for path in (SAMPLES / folder).rglob("*") if path.is_file()]

    assert {path.relative_to(SAMPLES): path.read_bytes() for path in files} == written


def test_another_seed_gives_other_mistakes():
    outcomes = [[record["success"] for record in simulate(PROFILES[1], seed)] for seed in (1, 2)]

    assert outcomes[0] != outcomes[1]


def test_every_task_can_be_passed():
    assert [record["task_id"] for record in simulate(FLAWLESS) if not record["success"]] == []


def test_three_agents_make_three_trials_of_the_same_tasks(runs):
    trials = [Counter(record["task_id"] for record in run) for run in runs.values()]

    assert len(trials) == 3
    assert trials[0] == trials[1] == trials[2]
    assert len(trials[0]) >= 60
    assert set(trials[0].values()) == {3}


def test_twins_differ_in_wording_and_share_a_reference(runs):
    twins = defaultdict(dict)
    for record in runs["sim-hasty"]:
        twins[record["metadata"]["twin"]][record["metadata"]["wording"]] = record

    for pair in twins.values():
        assert pair["simple"]["messages"][1] != pair["hard"]["messages"][1]
        assert pair["simple"].get("expected_tool_calls") == pair["hard"].get("expected_tool_calls")


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("structure", {"parallel", "sequential"}),
        ("referential_complexity", {"low", "moderate", "high"}),
        ("informational_complexity", {"low", "moderate", "high"}),
        ("functional_complexity", {"low", "moderate", "high"}),
        ("misinformation", {True, False}),
        ("insufficient_context", {True, False}),
        ("synthetic", {True}),
    ],
)
def test_every_slice_is_filled(runs, key, values):
    assert {record["metadata"][key] for record in runs["sim-hasty"]} == values


@pytest.mark.parametrize(
    ("to", "body", "passes"),
    [
        ("praman62@tidemail.example", "Your job is WO-866.", True),
        ("praman62@tidemail.example", "We have opened a job.", False),
        ("someone@example.com", "Your job is WO-866.", False),
    ],
)
def test_success_depends_on_the_end_state_and_not_on_the_route(to, body, passes):
    task = yard.TASKS["repair"][0]
    ideal = Conversation(task.simple)
    task.routine(Agent(FLAWLESS, ideal, Random(0), indirect=False, strain=0))
    log = Conversation(task.simple)
    job = {"boat_id": "B-311", "trade": "engine", "description": "Pump drips", "urgent": True}

    (refused,) = log.run(Request("create_work_order", job | {"urgent": "yes"}))
    log.run(Request("create_work_order", job))
    log.run(Request("send_email", {"to": to, "subject": "Hello", "body": body}))

    assert isinstance(refused, Failure)
    assert succeeded(task, log, ideal) is passes

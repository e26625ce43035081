import pytest

from tests.support.judging import judge_server, parcel_run
from tests.support.workspaces import workspace_of
from workbench.judge.job import Endpoint, JudgeJob
from workbench.judge.rubrics import SATISFACTION
from workbench.judge.running import run_job


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with judge_server() as running:
        yield running


@pytest.fixture
def workspace(tmp_path):
    """One run of eight trajectories, of which two failed."""
    return workspace_of(tmp_path, {"a": parcel_run(8, failing={0, 1})})


@pytest.fixture
def judge(server):
    """Run a job on a whole workspace, without the real delays."""

    def run(workspace, *rubrics, model="m", limits=None, progress=lambda n: None, **options):
        job = JudgeJob(model, rubrics or (SATISFACTION,), **options)
        endpoint = Endpoint(server.url, **{"first_delay": 0.001, "retries": 2} | (limits or {}))
        return run_job(workspace.snapshot().select(), job, endpoint, progress)

    return run

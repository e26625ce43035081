"""Every page counts a failure that a reading explains as explained."""

import re

import pytest

from tests.support.app import words
from tests.support.readings import WRONG_PAGE, quizzes, read
from tests.support.workspaces import workspace_of


@pytest.fixture
def workspace(tmp_path):
    workspace = workspace_of(tmp_path, {"a": quizzes(4)})
    for task, owner in {"q0": "agent", "q1": "agent", "q2": "environment"}.items():
        read(workspace, task, owner=owner)
    return workspace


def test_explore_counts_them_apart_from_the_unexplained(open_app, workspace):
    text = words(open_app(workspace, "explore"))

    assert "All 4 trajectories failed. By a reading 3 Unexplained 1" in text


def test_tasks_gives_the_cause_that_was_read(open_app, workspace):
    text = words(open_app(workspace, "tasks"))

    assert (text.count(WRONG_PAGE), text.count("unexplained")) == (3, 1)


def test_overview_counts_their_owners(open_app, workspace):
    text = words(open_app(workspace))

    assert re.search(r"Failures Agent \D+ 2 Environment \D+ 1", text)

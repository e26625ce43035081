import pytest

from tests.support.native import bookings
from tests.support.reviewing import two_faults
from tests.support.workspaces import workspace_of
from workbench.review.journal import Journal


@pytest.fixture
def records():
    """t0, t3 and t6 book the wrong room, and "both" has two faults."""
    return [*bookings(7), two_faults("both")]


@pytest.fixture
def workspace(tmp_path, records):
    return workspace_of(tmp_path / "here", {"run": records})


@pytest.fixture
def journal(workspace):
    return Journal(workspace)

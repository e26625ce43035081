import pytest
from streamlit.testing.v1 import AppTest

from workbench.ui import navigation
from workbench.ui.launching import WORKSPACE_VARIABLE
from workbench.ui.locations import ENTRY_SCRIPT, PAGES


@pytest.fixture
def open_app(monkeypatch):
    """`open_app(workspace, "explore", run="a")` runs a page in the real frame, at that URL."""

    def run(workspace, page="overview", /, **parameters):
        monkeypatch.setenv(WORKSPACE_VARIABLE, str(workspace.path))
        app = AppTest.from_file(str(ENTRY_SCRIPT), default_timeout=120)
        script = PAGES / navigation.find(page).script
        if script.stem != page:
            # Only after a run does AppTest know a page whose address is not its file's name.
            app.switch_page(str(PAGES / "explore.py")).run()
        app.switch_page(str(script))
        app.query_params.update(parameters)
        app.run()
        assert not app.exception, app.exception[0].value
        return app

    return run

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import launch
from tests.support.server import serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def context(browser):
    """One context for all tests, so that Streamlit's scripts are fetched and compiled once."""
    shared = browser.new_context(viewport={"width": 1440, "height": 1000})
    shared.set_default_timeout(60_000)
    yield shared
    shared.close()


@pytest.fixture
def page(context):
    """A new tab, and so a new session."""
    tab = context.new_page()
    yield tab
    tab.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a server on the samples. Tests that change data start their own."""
    with serving(tmp_path_factory.mktemp("samples") / "workspace", "--samples") as address:
        yield address


def pytest_collection_modifyitems(items):
    """Run browser tests last: Playwright keeps an event loop running until the session ends."""
    items.sort(key=lambda item: "browser" in getattr(item, "fixturenames", ()))

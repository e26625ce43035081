"""Reading long trajectories and lists, also while new ones arrive."""

from playwright.sync_api import expect

from tests.support.browser import click_mark, drawn, open_page, visit
from tests.support.coding import EDIT, START, TEST, graded, session
from tests.support.server import serving
from tests.support.trials import trial
from tests.support.workspaces import workspace_of, write_log
from workbench.importers.base.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.store.workspace import Workspace

_SCROLLED = """() => document.querySelector('[data-testid="stMain"]').scrollTop"""


def long_session():
    """130 steps. The 41st and the 121st repeat the one before."""
    reads = [(f"cat part{n - (n in (40, 120))}.py", "pass") for n in range(130)]
    return session("long", *reads, started=START)


def test_keys_order_and_new_data_keep_the_readers_place(page, tmp_path):
    failures = [graded(f"g{n}", "regression", started=START + 60 * n) for n in range(4)]
    workspace = workspace_of(tmp_path, {"job": [*failures, long_session()]})

    with serving(workspace.path) as address:
        visit(page, f"{address}/explore?order=calls").get_by_role("button", name="Download").click()
        with drawn(page).expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert download.value.path().read_text("utf-8-sig").splitlines()[1].startswith("job,long")
        page.keyboard.press("Escape")
        expect(open_page(page, "Trajectory").get_by_role("heading", name="long")).to_be_visible()
        for message in (81, 241, 81):
            page.keyboard.press("f")
            expect(drawn(page).locator(f"#message-{message}")).to_be_in_viewport()

        place = page.evaluate(_SCROLLED)
        more = write_log(tmp_path / "more.jsonl", [session("longer", *[EDIT, TEST] * 70)])
        import_logs(workspace, [more], ImportOptions(run="job"))
        page.get_by_role("button", name="Show 1 new trajectory").click()
        expect(drawn(page).get_by_text("All 6 trajectories")).to_be_attached()
        assert page.evaluate(_SCROLLED) == place > 0
        page.keyboard.press("j")
        expect(drawn(page).get_by_role("heading", name="g0")).to_be_in_viewport()

        click_mark(open_page(page, "Clusters"), "cluster-map")
        expect(page.get_by_role("heading", name="Selected on the map")).to_be_visible()
        click_mark(open_page(page, "Overview"), "volume")
        assert "since=" in page.url
        expect(page.get_by_text("2 of 6 trajectories").first).to_be_visible()

        page.set_viewport_size({"width": 800, "height": 900})
        visit(page, f"{address}/explore?search=“the cart (g1)”")
        expect(page.get_by_text("says the grader")).to_have_count(1)
        expect(page.get_by_role("columnheader", name="Calls")).to_be_in_viewport(ratio=1)


def test_an_empty_workspace_fills_by_itself_and_can_be_followed(page, tmp_path):
    workspace = Workspace(tmp_path / "workspace")

    def arrive(task):
        log = write_log(tmp_path / f"{task}.jsonl", [session(task, EDIT)])
        import_logs(workspace, [log], ImportOptions(run="live"))

    with serving(workspace.path) as address:
        visit(page, address)
        arrive("first")
        page.get_by_text("All 1 trajectory").wait_for()
        arrive("second")
        page.get_by_role("checkbox", name="Follow").check()
        arrive("third")
        page.get_by_text("All 3 trajectories").wait_for()


def test_a_link_to_a_tab_of_overview_brings_its_rows_into_view(page, tmp_path):
    records = [
        trial(task=f"quiz{n}", success=False, reply="It is Lima.", expected_answer=answer)
        for n, answer in enumerate(["Lima", "Lima", "Quito"])
    ]
    with serving(workspace_of(tmp_path, {"run": records}).path) as address:
        page.set_viewport_size({"width": 1280, "height": 600})
        visit(page, address).get_by_role("link", name="2 failures").first.click()
        expect(drawn(page).get_by_role("link", name="quiz0")).to_be_in_viewport()

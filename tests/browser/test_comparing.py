from playwright.sync_api import expect

from tests.support.attempts import run_of
from tests.support.browser import choose, drawn, open_page, visit
from tests.support.server import serving
from tests.support.workspaces import workspace_of


def test_from_compare_to_a_broken_tasks_two_lanes(page, tmp_path):
    runs = {"old": run_of(*"0000000001"), "new": run_of(*"1111111110")}
    with serving(workspace_of(tmp_path, runs).path) as address:
        open_page(visit(page, address), "Compare")
        expect(page.get_by_text("new is better than old.")).to_be_visible()
        expect(page.locator(".task-grid .task b")).to_have_text(["t9"])

        page.get_by_role("link", name="Two lanes").click()
        expect(drawn(page).locator(".lanes .parting")).to_have_text("First divergence")
        expect(page.locator(".lanes .first mark")).to_have_text(['"amber"', '"teal"'])

        choose(page, "Right lane", "old, trial 0 (passed)")
        expect(page.get_by_text("Both make the same calls")).to_be_visible()

        page.get_by_role("link", name="Back to the comparison").click()
        drawn(page).get_by_text("Fixed (9)").click()
        expect(drawn(page).locator(".task-grid .task b")).to_have_count(9)

from playwright.sync_api import expect

from tests.support.browser import choose, drawn, visit
from tests.support.readings import quizzes
from tests.support.server import serving
from tests.support.workspaces import workspace_of
from workbench.review.readings import readings_of

CAUSE = "Trusted the <b>first</b> *page*"


def test_a_person_reads_two_failures_and_they_become_a_problem(page, tmp_path):
    workspace = workspace_of(tmp_path, {"quiz": quizzes(4)})
    with serving(workspace.path) as address:
        visit(page, address)
        expect(page.get_by_text("claude mcp add workbench")).to_be_visible()
        page.get_by_role("link", name="read them yourself").click()
        choose(drawn(page), "Where it went wrong", "1 · Agent")
        page.get_by_role("textbox", name="Cause").fill(CAUSE)
        page.get_by_role("button", name="Save reading").click()
        expect(drawn(page).get_by_text("Reading by a reviewer (person)")).to_be_visible()

        page.get_by_role("button", name="Done").click()
        drawn(page).get_by_role("button", name="Trusted the").click()
        drawn(page)
        assert [(one.cause, one.message) for one in readings_of(workspace)] == [
            (CAUSE, 3),
            (CAUSE, 1),
        ]

        visit(page, address)
        expect(page.get_by_role("link", name=CAUSE)).to_be_visible()
        expect(page.get_by_text("2 of the 2 read")).to_be_visible()

        visit(page, f"{address}/trajectory?explained=reading")
        page.get_by_role("button", name="Reject reading").click()
        drawn(page)
        assert [one.rejected for one in readings_of(workspace)] == [False, True]

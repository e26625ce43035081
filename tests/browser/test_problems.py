import pytest
from playwright.sync_api import expect

from tests.support import help_desk as desk
from tests.support.browser import drawn, visit
from tests.support.server import serving
from tests.support.workspaces import workspace_of


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    workspace = workspace_of(tmp_path_factory.mktemp("desk"), {"a": desk.mixed_run()})
    with serving(workspace.path) as address:
        yield address


def follow(page, link):
    link.click()
    return drawn(page)


def expect_tasks(page, prefix, number):
    expect(page.locator(".rows .open")).to_have_text([f"{prefix}-{n}" for n in range(number)])


def test_a_fix_first_item_leads_to_its_trajectories(page, address):
    visit(page, address)
    follow(page, page.locator(".problem", has_text="1 day later").get_by_text("5 failures"))
    assert "/explore" in page.url
    expect_tasks(page, "visit", 5)


def test_a_cluster_leads_to_its_trajectories(page, address):
    visit(page, f"{address}/clusters")
    follow(page, page.get_by_role("link", name="The context window overflows"))
    expect_tasks(page, "crash", 3)
    follow(page, page.locator(".rows .open").first)
    assert "/trajectory" in page.url
    expect(page.get_by_text("Context window exceeded").first).to_be_visible()


def test_a_lasso_on_the_map_lists_what_it_holds(page, address):
    visit(page, f"{address}/clusters")
    dots = page.locator(".st-key-cluster-map .scatterlayer .trace").last.bounding_box()
    left, top = dots["x"] - 4, dots["y"] - 4
    right, bottom = left + dots["width"] + 8, top + dots["height"] + 8
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top + 2)):
        page.mouse.move(*corner, steps=5)
    page.mouse.up()
    expect_tasks(drawn(page), "crash", 3)


def test_a_confusion_cell_leads_to_the_definitions_and_its_trajectories(page, address):
    visit(page, f"{address}/tools?tab=Confusion")
    follow(page, page.locator('.grid a[title*="send_message"][title*="send_notice"]'))
    expect(page.locator(".definition .telling code")).to_have_text(["urgency"])
    expect_tasks(page, "message", 4)

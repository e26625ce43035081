"""Reviewing and reporting in a real browser."""

import re

from playwright.sync_api import expect

from classifiers import Message, Trajectory
from tests.support import help_desk as desk
from tests.support.browser import choose, drawn, open_page, visit
from tests.support.library_logs import exchange
from tests.support.native import booking, bookings
from tests.support.reviewing import attempt, flagged
from tests.support.server import serving
from tests.support.trap import trap
from tests.support.workspaces import workspace_of, write_log
from workbench.pipeline.batches import store_batch
from workbench.review.journal import Journal
from workbench.store.workspace import Workspace


def write_note(page, text):
    page.get_by_role("textbox", name="Note").press_sequentially(text)
    page.get_by_role("button", name="Add note").click()
    expect(page.locator(".remark")).to_contain_text(text)
    drawn(page)


def add_tag(page, tag):
    page.get_by_role("combobox", name="Tags").fill(tag)
    drawn(page).keyboard.press("Enter")
    drawn(page).keyboard.press("Escape")


def save_view(page, name):
    page.get_by_role("button", name="Views").click()
    page.get_by_role("textbox", name="Save this filter as").fill(name)
    page.get_by_role("button", name="Save", exact=True).click()
    drawn(page).keyboard.press("Escape")
    drawn(page)


def test_a_review_outlives_a_restart(page, tmp_path):
    workspace = workspace_of(tmp_path, {"run": bookings(7)})

    with serving(workspace.path) as address:
        visit(page, f"{address}/review?outcome=fail")
        save_view(page, "Failures")
        # Each of these letters is a hotkey, and must answer nothing while it is typed.
        write_note(page, "any dunk")
        expect(page.get_by_text("0 of 3 trajectories reviewed.")).to_be_visible()
        for done, hotkey in enumerate("ny", 1):
            page.keyboard.press(hotkey)
            page.get_by_text(f"{done} of 3 trajectories reviewed.").wait_for()
            drawn(page)

    with serving(workspace.path) as address:
        visit(page, f"{address}/review").get_by_role("button", name="Views").click()
        page.get_by_role("button", name="Failures").click()
        page.wait_for_url("**/review?outcome=fail")
        expect(drawn(page).get_by_text("2 of 3 trajectories reviewed.")).to_be_visible()
        page.get_by_role("tab", name="Reviews").click()
        for words in ("Rejected: ", "Confirmed: ", "Note: any dunk"):
            expect(drawn(page).get_by_role("table")).to_contain_text(words)
    assert (len(flagged(workspace)), len(flagged(workspace, raw=True))) == (2, 3)


def test_markup_triggers_nothing_in_a_review_the_preview_or_the_report(page, tmp_path):
    with trap() as (target, asked):
        bait = f"![i]({target}/m)<img src={target}/h><script>top.ran=1</script>"
        workspace = workspace_of(tmp_path, {bait: [booking(bait, bait, reply=bait)]})
        report = tmp_path / "report.html"

        with serving(workspace.path) as address:
            visit(page, f"{address}/review")
            write_note(page, bait)
            add_tag(page, bait)
            save_view(page, f"![i]({target}/v)")
            page.get_by_role("button", name="Move root cause").click()
            drawn(page).keyboard.press("Escape")
            drawn(page).get_by_role("tab", name="Reviews").click()
            expect(drawn(page).get_by_role("table")).to_contain_text(f"Tag: {bait}")

            preview = open_page(page, "Reports").frame_locator(".st-key-report-preview iframe")
            preview.get_by_role("link", name="Example", exact=True).click()
            expect(preview.locator("article:target")).to_contain_text(bait)
            with page.expect_download() as download:
                page.get_by_role("button", name="Download HTML").click()
            download.value.save_as(report)
            assert page.evaluate("window.ran") is None

        page.goto(report.as_uri())
        expect(page.locator(".steps")).to_contain_text(bait)
        assert page.locator("script, img").count() == 0
        # The policy lets the report's own styles through, and would stop unescaped markup.
        expect(page.locator(".tiles")).to_have_css("display", "grid")
        report.write_text(report.read_text("utf-8").replace("<main>", f"<main>{bait}"), "utf-8")
        page.reload()
        assert (page.locator("img").count(), page.evaluate("window.ran"), asked) == (1, None, [])

        page.goto(f"{target}/control")
        assert "/control" in asked
    assert Journal(workspace).tags() == [bait]


def test_nothing_typed_is_lost(page, tmp_path):
    first = [desk.assignment(number, looked_up=False) for number in range(3)]
    workspace = workspace_of(tmp_path, {"a": first})

    with serving(workspace.path) as address:
        visit(page, f"{address}/review").get_by_role("textbox", name="Note").fill("unsent")
        page.get_by_role("button", name=re.compile("^Yes(?! to)")).click()
        page.get_by_text("1 of 3 trajectories reviewed.").wait_for()
        add_tag(drawn(page), "slip")
        drawn(page).get_by_role("button", name="Undo").click()
        expect(drawn(page).get_by_text("1 of 3 trajectories reviewed.")).to_be_visible()

        open_page(page, "Reports").get_by_role("textbox", name="Title").fill("Typed just now")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download HTML").click()
        assert "<h1>Typed just now</h1>" in download.value.path().read_text("utf-8")

        open_page(page, "Clusters").get_by_role("link", name="makes up").click()
        drawn(page).get_by_role("button", name="Rename").click()
        page.get_by_role("textbox", name="Name").fill("Guessed addresses")
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".lead")).to_contain_text("Guessed addresses")

    more = write_log(tmp_path / "b.jsonl", map(desk.fruitless_search, range(8)))
    with serving(workspace.path, more) as address:
        for query, size in (("", 11), ("?run=b", 8)):
            row = visit(page, f"{address}/clusters{query}").get_by_role("row", name="Guessed addr")
            expect(row.get_by_role("link", name=str(size), exact=True)).to_be_visible()
        table = visit(page, f"{address}/review?tab=Reviews").get_by_role("table")
        expect(table).to_contain_text("Note: unsent")
        expect(table).to_contain_text("Confirmed: ")
        expect(table).not_to_contain_text("slip")


def test_a_live_conversation_stays_under_the_reader_as_it_grows(page, tmp_path):
    workspace = Workspace(tmp_path / "workspace")

    def grow(turns):
        said = [Message(role, f"Turn {n}.") for n in range(turns) for role in ("user", "assistant")]
        logs = {f"trace {n}": Trajectory(tuple(said), task_id=f"t{n}") for n in range(4)}
        store_batch(workspace, {"live": logs}, "otel")

    def show_changes():
        page.get_by_role("button", name="Show the changes").dispatch_event("click")
        drawn(page, 1500)

    grow(20)
    with serving(workspace.path) as address:
        title = visit(page, f"{address}/review?clean=1").locator("a[href*='trajectory?']").first
        shown = title.inner_text()
        write_note(page, "first look")
        grow(22)
        show_changes()
        expect(title).to_have_text(shown)
        expect(
            page.get_by_text("Reviewed at 40 messages; the conversation now has 44")
        ).to_be_visible()
        page.get_by_role("button", name="Remove").click()
        expect(page.locator(".remark")).to_have_count(0)
        grow(23)
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".remark")).to_contain_text("first look")

        title.click()
        last = drawn(page).locator("#message-30")
        last.scroll_into_view_if_needed()
        place = last.bounding_box()["y"]
        grow(24)
        show_changes()
        expect(page.get_by_text("48 messages").first).to_be_attached()
        assert abs(last.bounding_box()["y"] - place) < 60


def test_moving_the_root_cause_takes_the_chosen_one_of_two_alike_and_keeps_the_owner(
    page, tmp_path
):
    record, opening = booking("t"), "the room on the far side of the yard, " * 4
    for number, name in ((7, "delete_room"), (8, "delete_room")):
        record["messages"][-1:-1] = exchange(name, {"room": f"{opening}{number}"}, "Gone.", number)
    workspace = workspace_of(tmp_path, {"run": [record]})
    before = attempt(workspace, "t")
    with serving(workspace.path) as address:
        visit(page, f"{address}/review").get_by_role("button", name="Move root cause").click()
        choose(drawn(page), "Finding", "2. ")
        page.get_by_role("button", name="Move", exact=True).click()
        page.locator(".remark").wait_for()
    root = attempt(workspace, "t", raw=False).diagnosis.root_cause
    assert (root.message, root.origin, root.owner) == (5, 5, before.diagnosis.root_cause.owner)

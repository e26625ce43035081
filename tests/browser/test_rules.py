from playwright.sync_api import expect

from classifiers.settings import Rule
from tests.support.browser import choose, drawn, visit
from tests.support.desk import desk_log
from tests.support.server import serving
from tests.support.workspaces import workspace_of, write_log
from workbench.store.rule_file import save_rule


def test_a_rule_is_written_tried_saved_and_there_after_a_restart(page, tmp_path):
    log, workspace = write_log(tmp_path / "desk.jsonl", desk_log()), tmp_path / "workspace"
    main = page.get_by_test_id("stMain")
    with serving(workspace, str(log)) as address:
        visit(page, f"{address}/rules?tab=Write+a+rule")
        page.get_by_label("The rule in words").fill("Only open orders <b>may</b> be cancelled.")
        choose(page, "Tools or operations", "cancel_order")
        page.get_by_role("button", name="Add a lookup").click()
        choose(drawn(page), "After a lookup with", "get_order")
        require = page.get_by_label("Require")
        require.fill("record.status ==")
        require.blur()
        expect(main).to_contain_text("at column 17")
        require.fill("record.status == 'open'")
        require.blur()
        expect(main).to_contain_text("broken in 3 of the 8 trajectories")
        drawn(page).get_by_role("button", name="Save rule").click()
        expect(main).to_contain_text("The rule broken most often, in 3 trajectories")
        page.get_by_role("tab", name="Suggested").click()
        drawn(page).get_by_role("button", name="Adopt").last.click()
        expect(page.get_by_text("Adopted")).to_be_visible()
    with serving(workspace) as address:
        visit(page, f"{address}/rules")
        expect(main).to_contain_text("Only open orders <b>may</b> be cancelled.")
        expect(main).to_contain_text("cancel_order comes only after get_order")
        page.get_by_role("link", name="3 of 8").click()
        expect(main).to_contain_text("record.status is shipped")


def test_no_rule_is_lost_to_an_abandoned_edit_or_a_second_click(page, tmp_path):
    workspace = workspace_of(tmp_path, {"desk": desk_log()})
    for name in ("first", "second", "third"):
        save_rule(workspace, Rule(name, name, "cancel_order", require="true"))
    with serving(workspace.path) as address:
        visit(page, f"{address}/rules").get_by_role("button", name="Edit").click()
        for tab in ("Declared", "Write a rule"):
            drawn(page).get_by_role("tab", name=tab).click()
        drawn(page).get_by_label("The rule in words").fill("Fourth")
        choose(page, "Tools or operations", "get_order")
        page.get_by_label("Require").fill("true")
        page.get_by_role("button", name="Save rule").click()
        page.get_by_text("breaks the 4 declared rules").wait_for()

        drawn(page).get_by_role("button", name="Remove").click()
        button = page.get_by_role("button", name="Remove this rule")
        box = button.bounding_box()
        for _ in range(2):
            page.mouse.click(box["x"] + 20, box["y"] + 10)
            drawn(page)
    assert [rule.id for rule in workspace.settings.rules] == ["second", "third", "fourth"]

"""Markup in a log must stay text on every page."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import drawn, open_page, visit
from tests.support.library_logs import exchange
from tests.support.server import serving
from tests.support.trap import trap
from tests.support.workspaces import write_log
from workbench.ui.navigation import ENTRIES


@pytest.fixture
def trapped():
    with trap() as (target, asked):
        yield target, asked


def hostile_records(bait, model, passes):
    tool, other = f"create {bait}", f"delete {bait}"
    schema = {"type": "object", "properties": {bait: {"type": "string", "description": bait}}}
    for number in range(6):
        value = "wanted" if number < passes else bait
        name = other if number == 5 else tool
        yield {
            "task_id": f"{bait} {number}",
            "model": f"{bait} {model}",
            "success": number < passes,
            "messages": [
                {"role": "user", "content": bait},
                *exchange(name, {bait: value}, f"Error: {bait}" if number == 4 else bait),
                {"role": "assistant", "content": bait},
            ],
            "tools": [
                {"name": one, "description": bait, "parameters": schema} for one in (tool, other)
            ],
            "expected_tool_calls": [{"name": tool, "arguments": {bait: "wanted"}}],
            "metadata": {bait: f"{bait} {number % 2}"},
        }


def test_a_script_and_an_image_in_a_log_trigger_nothing(page, trapped, tmp_path):
    target, asked = trapped
    bait = f'![i]({target}/m)"><img src={target}/h><script>window.ran=1</script>'
    records = [*hostile_records(bait, "a", 0), *hostile_records(bait, "b", 3), {"messages": bait}]
    log = write_log(tmp_path / "hostile.jsonl", records)
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    with serving(tmp_path / "workspace", log) as address:
        visit(page, f"{address}/trajectory")
        expect(page.locator(".step.user")).to_contain_text(bait)
        for entry in ENTRIES:
            open_page(page, entry.name.capitalize())
            for tab in page.get_by_role("tab").all()[1:]:
                tab.click()
                drawn(page, quiet_ms=200)
                assert page.locator(f'a[href^="{target}"]').count() == 0, entry.name
        assert page.evaluate("window.ran") is None

    assert asked == []
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
    page.goto(f"{target}/control")
    assert "/control" in asked

import csv
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.browser import choose, click_mark, drawn, open_page, visit
from tests.support.library_logs import library_runs
from tests.support.server import serving
from tests.support.workspaces import write_log


def query(page):
    return parse_qs(urlsplit(page.url).query)


def test_upload_filter_open_and_download(page, tmp_path):
    log = write_log(tmp_path / "weak.jsonl", library_runs()["weak"])
    with serving(tmp_path / "workspace") as address:
        visit(page, address).get_by_role("link", name="Import logs").click()
        drawn(page).locator(".st-key-import-logs input").set_input_files(log)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(drawn(page).get_by_text("Imported 6 trajectories into 1 run.")).to_be_visible()

        open_page(page, "Explore")
        choose(page, "Mode", "Wrong value")
        choose(page, "Outcome", "Failed")
        expect(page.locator("a.open")).to_have_text(["wrong-north", "wrong-south"])

        page.get_by_role("link", name="wrong-north").click()
        expect(drawn(page).locator(".verdict .box mark")).to_have_text(['"BK-1001"', '"BK-2002"'])
        page.keyboard.press("j")
        expect(drawn(page).locator(".title h1")).to_have_text("wrong-south")

        open_page(page, "Explore").get_by_role("button", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").first.click()
        with download.value.path().open(encoding="utf-8-sig") as file:
            assert {row["task_id"] for row in csv.DictReader(file)} == {
                "wrong-north",
                "wrong-south",
            }


def test_a_chart_mark_leads_to_its_trajectories_and_back_returns(page, server):
    visit(page, f"{server}/?run=sim-hasty")
    figures = page.locator(".st-key-root-causes .y2tick").all_text_contents()
    click_mark(page, "root-causes")
    assert urlsplit(page.url).path == "/explore"
    assert query(page)["run"] == ["sim-hasty"]
    expect(page.locator(".lead")).to_contain_text(f"{figures[0].split()[0]} trajectories")

    page.go_back()
    assert page.url == f"{server}/?run=sim-hasty"
    drawn(page).get_by_role("link", name="Clear filter").click()
    assert not query(drawn(page))
    page.go_back()
    expect(drawn(page).locator(".st-key-filter-runs")).to_contain_text("sim-hasty")


def test_a_deep_link_opens_a_step_in_a_new_session(page, server):
    visit(page, f"{server}/trajectory?run=sim-hasty&outcome=fail&verdict=fail&order=calls")
    title = page.locator(".title h1").inner_text()
    address = page.locator(".step .who a").last.evaluate("link => link.href")
    page.goto("about:blank")
    visit(page, address)
    expect(page.locator(".title h1")).to_have_text(title)
    expect(page.locator(f"#{urlsplit(address).fragment}")).to_be_in_viewport()


def test_the_server_answers_only_to_its_own_names(server):
    def handshake(host):
        headers = {
            "Host": host,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
            "Sec-WebSocket-Version": "13",
        }
        with closing(HTTPConnection(urlsplit(server).netloc, timeout=60)) as connection:
            connection.request("GET", "/_stcore/stream", headers=headers)
            return connection.getresponse().status

    assert handshake("localhost") == 101
    assert handshake("rebound.test") == 403

"""Driving the app in Chromium."""

import shutil

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")

# Streamlit is briefly idle between a click and its rerun, so the quiet has to last.
_DRAWN = """quiet => {
  const app = document.querySelector('[data-testid="stApp"]');
  const busy = !app
    || app.getAttribute("data-test-script-state") !== "notRunning"
    || !document.querySelector('[data-testid="stMain"] [data-testid="stElementContainer"]')
    || document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    || [...document.querySelectorAll('[data-testid="stPlotlyChart"]')]
         .some(chart => !chart.querySelector(".main-svg"));
  if (busy || !window.idleSince) window.idleSince = performance.now();
  return performance.now() - window.idleSince > quiet;
}"""


def launch(playwright):
    """Start the Chromium on PATH, or else the one that Playwright installed."""
    found = next(filter(None, map(shutil.which, _NAMES)), None)
    return playwright.chromium.launch(executable_path=found)


def drawn(page, quiet_ms=400):
    """Wait until the script has run and its charts are drawn; fail if it raised."""
    page.evaluate("window.idleSince = null")
    page.wait_for_function(_DRAWN, arg=quiet_ms, polling=25, timeout=120_000)
    errors = page.get_by_test_id("stException").all_inner_texts()
    assert not errors, errors[0]
    return page


def visit(page, url):
    """Open an address and wait until it is drawn."""
    page.goto(url)
    return drawn(page)


def open_page(page, title):
    """Go to a page through the sidebar, which keeps the filter."""
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    return drawn(page)


def choose(page, label, option):
    """Pick an option of a select box or a multiselect."""
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).filter(has_not_text="Select ").first.click()
    # Escape would close a multiselect too, but it empties a select box.
    page.evaluate("document.activeElement.blur()")
    return drawn(page)


def click_mark(page, key, index=0):
    """Click a bar or point of the Plotly chart with this key."""
    mark = page.locator(f".st-key-{key} .point").nth(index)
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y, steps=2)
    page.locator(f".st-key-{key} .hovertext").first.wait_for()
    page.mouse.click(x, y)
    return drawn(page)

"""How long pages take in Chromium, from a click or key to the drawn result."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import TYPE_CHECKING, NamedTuple

import psutil

from benchmarks.timings.bench import Bench
from benchmarks.timings.corpora import office_runs, write_long
from benchmarks.timings.processes import Peak, timed, watching
from tests.support.browser import drawn, launch, visit
from tests.support.server import serving

if TYPE_CHECKING:
    from playwright.sync_api import Page

PAGES = (
    "Overview",
    "Explore",
    "Trajectory",
    "Clusters",
    "Tasks",
    "Tools",
    "Compare",
    "Metrics",
    "Review",
    "Reports",
    "Import",
)

# Each page gets filters of its own, so that none is served from another's cache.
_WORDS = ("meeting", "email", "task", "plot", "customer", "calendar", "deleted", "sent", "lead")
_MODES = ("Wrong value", "Missing call", "Unrequested action")
_AS_IMPORTED = """import sys
from workbench.analysis.warming import warm
from workbench.store.workspace import Workspace
warm(Workspace(sys.argv[1]), sys.maxsize, print)"""
_QUIET_MS = 1_500
_MARK_INPUT = """for (const name of ["click", "keydown"])
  addEventListener(name, () => { window.actedAt = performance.now() }, true)"""


class Step(NamedTuple):
    """One thing done in the browser, and how long its result took."""

    page: str
    action: str
    seconds: float


def latency(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Go through every page twice: on a workspace with no cached result, then after a restart."""
    runs = [Path(name).stem for name in office_runs(bench.data)]
    for size in sizes:
        workspace = bench.office_workspace(size)
        for cached in (workspace / "cache").rglob("*.*"):
            cached.unlink()
        timed(sys.executable, "-c", _AS_IMPORTED, workspace)
        for title in ("nothing cached but what an import leaves", "the same steps after a restart"):
            with _browsing(workspace) as (page, address, peak):
                visit(page, f"{address}/import")
                steps = [
                    step for n, name in enumerate(PAGES) for step in _tour(page, name, n, runs)
                ]
            yield from _summary(f"{size:,} trajectories, {title}", steps, peak)


def long_trajectories(bench: Bench, sizes: Sequence[int]) -> Iterator[str]:
    """Import one trajectory with each number of calls, and open its page."""
    for size in sizes:
        corpus = bench.corpus("long-{}.jsonl", write_long, size)
        cost = bench.import_afresh(corpus, bench.office_tools)
        with _browsing(bench.workspace_of(corpus)) as (page, address, _):
            visit(page, f"{address}/import")
            seconds = _open(page, "Trajectory")
        yield f"{size:,} calls: import {cost}; its page opens in {seconds:.2f} s"


@contextmanager
def _browsing(workspace: Path) -> Iterator[tuple["Page", str, Peak]]:
    from playwright.sync_api import sync_playwright

    with serving(workspace) as address:
        [server] = [child for child in psutil.Process().children() if "serve" in child.cmdline()]
        with watching(server.pid) as peak, sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 1000})
            page.add_init_script(_MARK_INPUT)
            yield page, address, peak


def _tour(page: "Page", name: str, number: int, runs: Sequence[str]) -> Iterator[Step]:
    """Open a page unfiltered, then add filters one at a time, then clear them."""
    yield Step(name, "open", _open(page, name))
    if name == "Import":
        return
    word, mode = _WORDS[number % len(_WORDS)], _MODES[number % len(_MODES)]
    yield Step(name, "search", _search(page, word))
    yield Step(name, "outcome", _choose(page, "Outcome", "Failed"))
    yield Step(name, "mode", _choose(page, "Mode", mode))
    yield Step(name, "run", _choose(page, "Run", runs[number % len(runs)]))
    visit(page, f"{page.url.split('?')[0].rsplit('/', 1)[0]}/import")


def _open(page: "Page", name: str) -> float:
    page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    return _until_drawn(page)


def _search(page: "Page", word: str) -> float:
    box = page.get_by_role("textbox", name="Search").first
    box.fill(word)
    box.press("Enter")
    return _until_drawn(page)


def _choose(page: "Page", label: str, option: str) -> float:
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).filter(has_not_text="Select ").first.click()
    page.evaluate("document.activeElement.blur()")
    return _until_drawn(page)


def _until_drawn(page: "Page") -> float:
    """Seconds from the last input until the page fell quiet, by the browser's own clock."""
    drawn(page, _QUIET_MS)
    return float(page.evaluate("(window.idleSince - (window.actedAt ?? 0)) / 1000"))


def _summary(title: str, steps: Sequence[Step], peak: Peak) -> Iterator[str]:
    seconds = [step.seconds for step in steps]
    p95 = quantiles(seconds, n=20, method="inclusive")[-1]
    yield (
        f"{title}: median {median(seconds):.2f} s, p95 {p95:.2f} s, worst {max(seconds):.2f} s "
        f"over {len(steps)} steps; the server held {peak.megabytes:,.0f} MB"
    )
    for name in PAGES:
        own = (f"{step.action} {step.seconds:.2f}" for step in steps if step.page == name)
        yield f"  {name}: {', '.join(own)}"

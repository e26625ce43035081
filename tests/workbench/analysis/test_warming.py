from tests.support.library_logs import imported, library_runs
from workbench.analysis import warming
from workbench.analysis.overview import overview
from workbench.analysis.tools.report import tool_report
from workbench.store.filters import Filter


def test_a_large_import_leaves_the_first_answers_in_the_cache(tmp_path, monkeypatch):
    def cached():
        return set((workspace.path / "cache").rglob("*.*"))

    workspace = imported(tmp_path, library_runs())
    warming.warm(workspace, 12, lambda *_: None)
    assert not cached()

    monkeypatch.setattr(warming, "_WORTH_IT_FROM", 1)
    warming.warm(workspace, 12, lambda *_: None)
    before, snapshot = cached(), workspace.snapshot()
    assert overview(snapshot.select()).total("failures") == 4
    assert tool_report(snapshot.select(Filter(runs=("weak",)))).uses
    assert cached() == before
    overview(snapshot.select(Filter(outcome="fail")))
    assert cached() > before

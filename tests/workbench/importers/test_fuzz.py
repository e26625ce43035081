from itertools import islice

from benchmarks.fuzz import SEEDS, fuzz
from tests.support.imports import load
from workbench.importers.formats.registry import FORMATS


def test_every_format_has_a_seed_that_imports_cleanly():
    results = [load(folder) for folder in SEEDS.iterdir()]
    seeded = {source.format for result in results for source in result.plan.sources}
    assert seeded == {known.name for known in FORMATS if known.holds != "tasks"} - {"own"}
    assert not [bad for result in results for bad in result.bad]


def test_damaged_files_are_imported_or_clearly_refused(tmp_path):
    *_, report = islice(fuzz(SEEDS, tmp_path), 800)
    assert report.faults == {}
    assert len(report.outcomes) == 3

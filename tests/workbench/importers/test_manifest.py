import csv

from classifiers.records import Catalogue, Trajectory
from tests.support.log_files import read_entries


def test_every_real_file_imports_with_its_counts(data):
    with (data / "MANIFEST.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    expected, found = {}, {}
    for row in rows:
        entries = read_entries(data / row["file"])
        trajectories = [entry for entry in entries if isinstance(entry, Trajectory)]
        calls = [call for trajectory in trajectories for call in trajectory.calls]
        # Where a format has no flag the manifest counted by text, which is the detectors' job.
        flagged = 0 if row["notes"].startswith("no flag") else row["tool results marked as errors"]
        expected[row["file"]] = (int(row["trajectories"]), int(row["tool calls"]), int(flagged))
        found[row["file"]] = (len(trajectories), len(calls), sum(c.error is True for c in calls))
        assert trajectories or isinstance(entries[0], Catalogue)
    assert found == expected
    assert found

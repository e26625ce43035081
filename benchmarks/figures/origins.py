"""Where a fault entered and whose it was, against model-labelled airline failures.

`origin_labels.tsv` gives, for 60 failures, the first message after which the run never got back
on course, and its owner. A language model wrote them from shortened transcripts, the user's script
and the reference, without seeing any diagnosis.
"""

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures.corpora import Corpora, is_set_aside, share

LABELS = Path(__file__).with_name("origin_labels.tsv")


def report(corpora: Corpora) -> Iterator[str]:
    """Agreement on the half that was tuned on, and on the other."""
    with LABELS.open(encoding="utf-8") as file:
        labels = {(row["model"], row["task"]): row for row in csv.DictReader(file, delimiter="\t")}
    rows = corpora.rows("tau-airline-models")
    yield "Origins and owners, against 60 model-labelled failures of tau-airline-models"
    for title, aside in (("tasks tuned on", False), ("tasks set aside", True)):
        pairs = [
            (row.diagnosis.root_cause, labels[key])
            for row in rows
            if (key := (row.trajectory.model, row.trajectory.task_id)) in labels
            and is_set_aside(row.trajectory) == aside
        ]
        gaps = [
            abs(root.origin - int(label["message"])) if root and root.origin is not None else None
            for root, label in pairs
        ]
        yield f"  {title}"
        yield f"    the same message: {share(gap == 0 for gap in gaps)}"
        yield f"    within two messages: {share(gap is not None and gap <= 2 for gap in gaps)}"
        yield f"    the same owner: {share(r and r.owner == label['owner'] for r, label in pairs)}"
        yield f"    by always saying agent: {share(one['owner'] == 'agent' for _, one in pairs)}"
        named = [(r.owner, one["owner"]) for r, one in pairs if r and r.owner != "agent"]
        yield f"    where we name another (ours, the label): {dict(Counter(named))}"
    failures = (row.diagnosis.root_cause for row in rows if not row.trajectory.outcome)
    owners = Counter(root.owner for root in failures if root)
    yield f"  owners of all failures: {dict(owners.most_common())}"

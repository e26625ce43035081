"""Finding, in this workspace, the trajectories and findings that reviews from another are about.

Ids are equal in any workspace if the run was first imported under the same name. Otherwise a
trajectory is recognised by its task, trial and content.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from workbench.review.entries import Decided, MovedRoot, Review, Subject
from workbench.review.lookup import load_raw, present
from workbench.store.aliases import present_ids
from workbench.store.filters import Filter
from workbench.store.ids import finding_ids
from workbench.store.selection import Snapshot


def relocate(snapshot: Snapshot, subjects: Iterable[Subject]) -> dict[str, str]:
    """This workspace's id for each of the trajectories that it holds, by their old ids."""
    wanted = {subject.trajectory_id: subject for subject in subjects}
    everything = snapshot.select(Filter(raw=True))
    ids = {key: key for key in present(everything, wanted)}
    former = present_ids(snapshot.workspace.path, wanted.keys() - ids.keys())
    held = present(everything, former.values())
    ids |= {old: new for old, new in former.items() if new in held}
    lost = [subject for key, subject in wanted.items() if key not in ids]
    candidates: dict[tuple[str, int, str], list[tuple[str, str]]] = defaultdict(list)
    for found, run, task_id, trial, content in everything.rows(
        "SELECT trajectory_id, run, task_id, trial, content FROM trajectories "
        "WHERE content IN (SELECT unnest(?::TEXT[]))",
        [[subject.content for subject in lost]],
    ):
        candidates[task_id, trial, content].append((found, run))
    for subject in lost:
        alike = candidates[subject.task_id, subject.trial, subject.content]
        best = [pair for pair in alike if pair[1] == subject.run] or alike
        # Where several runs hold the same trajectory, a guess could correct the wrong run's rates.
        if len(best) == 1:
            ids[subject.trajectory_id] = best[0][0]
    return ids


def moved(snapshot: Snapshot, entries: list[Review], ids: dict[str, str]) -> list[Review]:
    """The entries, with the ids that `relocate` found in place of their old ones."""
    olds = defaultdict(list)
    for old in {entry.subject.trajectory_id for entry in entries}:
        if ids.get(old, old) != old:
            olds[ids[old]].append(old)
    subjects, findings = {}, dict[str, str]()
    for raw in load_raw(snapshot, olds):
        for old in olds[raw.id]:
            subjects[old] = Subject.of(raw)
            findings |= zip(finding_ids(old, raw.diagnosis.findings), raw.finding_ids, strict=True)
    return [_moved(entry, subjects, findings) for entry in entries]


def _moved(entry: Review, subjects: dict[str, Subject], findings: dict[str, str]) -> Review:
    key, remark = entry.key, entry.remark
    if isinstance(remark, Decided):
        key = findings.get(key, key)
    elif isinstance(remark, MovedRoot):
        remark = replace(remark, finding_id=findings.get(remark.finding_id, remark.finding_id))
    subject = subjects.get(entry.subject.trajectory_id, entry.subject)
    return replace(entry, subject=subject, key=key, remark=remark)

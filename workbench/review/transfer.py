"""Moving all that people typed from one workspace to another, as one JSON file."""

from collections.abc import Iterable
from typing import Literal
from urllib.parse import parse_qs, urlencode

import msgspec
import pyarrow.parquet as pq

from classifiers.records import Record
from workbench.errors import WorkbenchError
from workbench.masking import masked, may_hold_secrets, secrets_in
from workbench.review.cluster_names import Naming, read_namings, write_namings
from workbench.review.entries import Review, Subject
from workbench.review.lookup import load_raw
from workbench.review.relocation import moved, relocate
from workbench.review.rows import read_entries, write_entries
from workbench.review.schema import prepared
from workbench.store.filters import Filter
from workbench.store.id_sets import followed
from workbench.store.workspace import Workspace
from workbench.wording import count

VERSION = 2
_READ_FOR_SECRETS = 50


class ClusterName(Record, frozen=True):
    """The cluster name that one trajectory carries."""

    trajectory_id: str
    name: str
    updated: str


class SavedView(Record, frozen=True):
    """A saved view."""

    name: str
    query: str
    updated: str
    members: tuple[str, ...] | None = None
    """The trajectories of the stored set that its filter names, if it names one."""


class Bundle(Record, frozen=True):
    """The file."""

    format: Literal["workbench-reviews"]
    version: int
    reviews: tuple[Review, ...] = ()
    cluster_names: tuple[ClusterName, ...] = ()
    views: tuple[SavedView, ...] = ()
    trajectories: tuple[Subject, ...] = ()
    """How to recognise the trajectories that cluster names and views refer to."""
    problem_names: tuple[Naming, ...] = ()


class Merged(Record, frozen=True):
    """What an import did."""

    reviews: int
    """Reviews that were new, or newer than this workspace's."""
    known: int
    """Reviews of which this workspace had the same or a later version."""
    waiting: int
    """Reviews whose trajectory is not in this workspace."""
    cluster_names: int
    """Cluster names that were new or newer."""
    views: int
    """Views that were new or newer."""

    def sentence(self) -> str:
        """The outcome in words."""
        words = (
            f"Imported {count(self.reviews, 'review')}, {count(self.views, 'saved view')} and "
            f"{count(self.cluster_names, 'cluster name')}."
        )
        if self.known:
            words += f" Already here, or newer here: {count(self.known, 'review')}."
        if self.waiting:
            words += f" Kept until their logs are imported: {count(self.waiting, 'review')}."
        return words


def export_reviews(workspace: Workspace, keep_secrets: bool = False) -> bytes:
    """The workspace's reviews, cluster names and saved views as JSON, with secrets masked."""
    with workspace.database() as connection:
        entries, problems = read_entries(connection), tuple(read_namings(connection))
        named = connection.execute("SELECT * FROM cluster_names ORDER BY 1").fetchall()
        saved = connection.execute("SELECT * FROM saved_views ORDER BY 1").fetchall()
    names = tuple(ClusterName(*row) for row in named)
    views = tuple(
        SavedView(name, query, at, _members(workspace, query)) for name, query, at in saved
    )
    ids = {name.trajectory_id for name in names}.union(*(view.members or () for view in views))
    subjects = _subjects(workspace, ids.union(*(problem.members for problem in problems)))
    bundle = Bundle("workbench-reviews", VERSION, tuple(entries), names, views, subjects, problems)
    if not keep_secrets:
        # A review quotes its finding, perhaps without what gives a secret away in the log.
        quoted = {entry.subject.trajectory_id for entry in entries}
        quoted.update(key for problem in problems for key in problem.members[:_READ_FOR_SECRETS])
        logs = (one.trajectory for one in load_raw(workspace.snapshot(), quoted))
        bundle = masked(
            bundle, [s for log in logs if may_hold_secrets(log) for s in secrets_in(log)]
        )
    return msgspec.json.format(msgspec.json.encode(bundle), indent=1) + b"\n"


def import_reviews(workspace: Workspace, content: bytes, label: str) -> Merged:
    """Merge a file into the workspace, whole or not at all. Of two versions the later one wins."""
    bundle, snapshot = _decode(content, label), workspace.snapshot()
    subjects = [entry.subject for entry in bundle.reviews]
    ids = relocate(snapshot, [*subjects, *bundle.trajectories])
    entries = moved(snapshot, list(bundle.reviews), ids)
    names = [
        (ids.get(name.trajectory_id, name.trajectory_id), name.name, name.updated)
        for name in bundle.cluster_names
    ]
    problems = [
        msgspec.structs.replace(one, members=tuple(ids.get(key, key) for key in one.members))
        for one in bundle.problem_names
    ]
    views = [(view.name, _query(workspace, view, ids), view.updated) for view in bundle.views]
    merge = (
        "INSERT INTO {0} VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
        "SET {1} = excluded.{1}, updated = excluded.updated WHERE excluded.updated > {0}.updated"
    )
    with workspace.database() as connection:
        write = prepared(connection).executemany
        written = write_entries(connection, entries, only_if_newer=True)
        carried = {
            row[1] for row in names if write(merge.format("cluster_names", "name"), [row]).rowcount
        }
        return Merged(
            reviews=written,
            known=len(entries) - written,
            waiting=sum(subject.trajectory_id not in ids for subject in subjects),
            cluster_names=len(carried) + write_namings(connection, problems),
            views=write(merge.format("saved_views", "query"), views).rowcount,
        )


def _decode(content: bytes, label: str) -> Bundle:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.version > VERSION:
            raise WorkbenchError(f"{label} was written by a newer version of the workbench.")
        return msgspec.json.decode(content, type=Bundle)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise WorkbenchError(f"{label} is not a file of exported reviews: {error}.") from error


class _Header(Record, frozen=True):
    format: Literal["workbench-reviews"]
    version: int


def _subjects(workspace: Workspace, ids: Iterable[str]) -> tuple[Subject, ...]:
    everything = workspace.snapshot().select(Filter(raw=True))
    rows = everything.rows(
        "SELECT trajectory_id, run, task_id, trial, content FROM trajectories "
        "WHERE trajectory_id IN (SELECT unnest(?::TEXT[])) ORDER BY position",
        [list(ids)],
    )
    return tuple(Subject(*row) for row in rows)


def _members(workspace: Workspace, query: str) -> tuple[str, ...] | None:
    try:
        path = followed(workspace.path, Filter.from_params(parse_qs(query)).ids)
    except WorkbenchError:
        return None
    return tuple(pq.read_table(path).column(0).to_pylist())


def _query(workspace: Workspace, view: SavedView, ids: dict[str, str]) -> str:
    if view.members is None:
        return view.query
    token = workspace.save_ids(ids.get(member, member) for member in view.members)
    return urlencode(parse_qs(view.query) | {"ids": [token]}, doseq=True)

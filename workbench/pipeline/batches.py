"""Storing live conversations, each under a name for its place, such as its trace's id."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.pipeline.attachments import Attacher
from workbench.pipeline.report import ImportReport
from workbench.pipeline.routing import add_run, with_models
from workbench.pipeline.writing import Placing, Writer
from workbench.store.manifest import Run
from workbench.store.transaction import transaction
from workbench.store.workspace import Workspace


def store_batch(
    workspace: Workspace,
    batches: Mapping[str, Mapping[str, Trajectory]],
    format: str,
    absorbed: Mapping[str, Sequence[str]] | None = None,
    masked: bool = False,
) -> ImportReport:
    """Commit trajectories, given by run and then by place. Each is a revision of what is there.

    The trajectories must have been checked as an import's are, and have a task id. `absorbed`
    lists, by place, the other places whose trajectories have become a part of that one.
    """
    names = []
    with transaction(workspace.path) as draft:
        writer = Writer(draft)
        attacher = Attacher(writer)
        for name, logs in batches.items():
            run = find_run(draft.runs.values(), name) or add_run(writer, name, name, "")
            draft.runs[run.id] = replace(run, masked=run.masked or masked)
            with_models(draft, run.id, {log.model for log in logs.values()})
            places = {at: [at, *(absorbed or {}).get(at, ())] for at in logs}
            found = writer.ledger.find(run.id, source=set(chain.from_iterable(places.values())))
            stored = {old.source: old for old in found}
            olds = [[stored.pop(at) for at in parts if at in stored] for parts in places.values()]
            news = writer.stage((log, at) for at, log in logs.items())
            revisions = [
                Placing(new, next(iter(parts), None)) for new, parts in zip(news, olds, strict=True)
            ]
            positions = writer.put(run.id, attacher.dressed(run.id, revisions), format)
            for parts, position in zip(olds, positions, strict=True):
                for part in parts[1:]:
                    writer.absorb(part, position)
            names.append(run.name)
        writer.finish(workspace.context)
    return writer.report(names)


def stored_at(workspace: Workspace, run: str, places: Collection[str]) -> dict[str, Trajectory]:
    """What `store_batch` holds under these names in a run, for those that it knows."""
    snapshot = workspace.snapshot()
    found = find_run(snapshot.runs, run)
    if found is None or not places:
        return {}
    held = snapshot.engine.read(
        "run_id = ? AND source IN (SELECT unnest(?))", [found.id, list(places)]
    )
    return {stored.source: stored.logged for stored in held}


def find_run(runs: Iterable[Run], name: str) -> Run | None:
    """The run of that name, else the one that began under it."""
    return min(
        (run for run in runs if name in (run.name, run.origin, *run.former)),
        key=lambda run: run.name != name,
        default=None,
    )

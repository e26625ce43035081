"""Giving side files to a stored run, and taking off what stays with its sources."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.importers.side_files.loading import load_sidecars
from workbench.pipeline.attachments import Attacher, detached
from workbench.pipeline.history import SIDE_FILES, positions_in, upgrade_log
from workbench.pipeline.progress import Progress, silent
from workbench.pipeline.refreshing import WAITING
from workbench.pipeline.report import ImportReport
from workbench.pipeline.writing import Writer
from workbench.store.import_log import SourceEntry
from workbench.store.manifest import Run
from workbench.store.transaction import Transaction, transaction
from workbench.store.workspace import Workspace

READINGS = ("mapping", "mask")
"""What stays with a run's sources, and takes effect when they are read."""


def attach(
    workspace: Workspace, run: str, options: ImportOptions, progress: Progress | None = None
) -> ImportReport:
    """Give a stored run the catalogue, references or outcomes that the options name."""
    kinds = [kind for kind in SIDE_FILES if getattr(options, kind)]
    if not kinds:
        raise WorkbenchError("Name a file of tools, references or outcomes to attach.")
    notes, report = load_sidecars(options).notes, progress or silent
    with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
        upgrade_log(draft)
        target, writer = draft.base.run(run), Writer(draft)
        attacher = Attacher(writer)
        spared = _of_earlier_jobs(writer, target) if options.outcomes else ()
        mask = target.masked or any(entry.options.mask for entry in _sources(draft, target))
        attacher.attach(target, attacher.keep(replace(options, mask=mask)), spared)
        _forget(draft, target, kinds)
        writer.finish(workspace.context, report)
    return writer.report([run], [*notes, *attacher.notes()])


def detach(
    workspace: Workspace, run: str, kind: str, progress: Progress | None = None
) -> ImportReport:
    """Remove from a run what side files of one kind gave it, or its sources' mapping or masking."""
    if kind not in (*SIDE_FILES, *READINGS):
        choices = ", ".join((*SIDE_FILES, *READINGS))
        raise WorkbenchError(f"What can be detached is {choices}; not {kind!r}.")
    report = progress or silent
    with transaction(workspace.path, lambda: report(WAITING, 0, 0)) as draft:
        target, writer = draft.base.run(run), Writer(draft)
        kinds = {one.kind for one in target.attachments} | ({"mask"} if target.masked else set())
        if kind not in kinds and not any(getattr(e.options, kind) for e in _sources(draft, target)):
            raise WorkbenchError(f"The run {run!r} has no attached {kind}.")
        if kind in SIDE_FILES:
            attacher = Attacher(writer)
            attacher.set(target.id, [], but=[kind])
            attacher.revise(target.id, lambda _, log: detached(log, kind))
        elif kind == "mask":
            draft.runs[target.id] = replace(target, masked=False)
        _forget(draft, target, [kind])
        writer.finish(workspace.context, report)
    return writer.report([run])


def _sources(draft: Transaction, run: Run) -> list[SourceEntry]:
    return [entry for entry in draft.log.files if run.id in entry.run_ids]


def _of_earlier_jobs(writer: Writer, run: Run) -> set[int]:
    """The attempts whose task another job has tried again, in a run that the user named.

    Outcomes do not say which job they are about, so these are spared.
    """
    records = writer.ledger.find(run.id, run_id=[run.id])
    entries = _sources(writer.draft, run)
    held = {at: e for e in entries for at in positions_in(e.held.get(run.id, ()))}
    jobs: dict[tuple[str, str], dict[str, SourceEntry]] = defaultdict(dict)
    for record in records:
        if entry := held.get(record.position):
            jobs[record.task][entry.path] = entry
    for (_, task), sources in jobs.items():
        if len(files := [e.label for e in sources.values() if e.trajectories > 1]) > 1:
            raise WorkbenchError(
                f"The run {run.name!r} has task {task!r} from both {files[0]} and {files[1]}, so "
                "it is unclear whose outcomes these are. Import that log again with --outcomes."
            )
    return {one.position for one in records if one.position not in held and one.task in jobs}


def _forget(draft: Transaction, run: Run, kinds: Collection[str]) -> None:
    """Make a run's logs forget some of their options, so that they are read again."""
    blank = {kind: getattr(ImportOptions(), kind) for kind in kinds}
    files = [
        replace(
            entry,
            options=replace(entry.options, **blank),
            fingerprint="",
            mapping=None if "mapping" in kinds else entry.mapping,
        )
        if run.id in entry.run_ids
        else entry
        for entry in draft.log.files
    ]
    draft.log = replace(draft.log, files=tuple(files))

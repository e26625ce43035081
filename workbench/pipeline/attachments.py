"""Catalogues, references and outcomes that were given apart from the logs.

What they gave a trajectory stays with it through its revisions. A run also keeps a copy of its
tools and references, for the trajectories that join it later. Outcomes are about particular
attempts, and never pass to others.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from classifiers.records import Catalogue, Record, Trajectory
from workbench.importers.base.entries import Note, Task, merge_notes
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.checking import with_task_id
from workbench.importers.files.logfile import LogFile
from workbench.importers.side_files.joining import Index, Join, typed, unjoined
from workbench.importers.side_files.loading import load_catalogue, load_sidecars, task_of
from workbench.masking import masked
from workbench.pipeline.existing import is_derived, tuples_of
from workbench.pipeline.history import SIDE_FILES, absolute
from workbench.pipeline.ledger import Filed, bodies
from workbench.pipeline.report import Answer
from workbench.pipeline.writing import Placing, Writer
from workbench.store.manifest import Attachment, Run

_AT_ONCE = 2_000


class _Entries(Record, frozen=True):
    """An index of references or outcomes, as it is stored."""

    tasks: list[Task]
    by_id: dict[str, list[int]]
    by_request: dict[str, list[int]]


class Attacher:
    """Gives trajectories what side files hold for them."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self._draft = writer.draft
        self._loaded: dict[str, Any] = {}
        self._joins: dict[tuple[str, str], Join] = {}
        self._notes: list[Note] = []

    def notes(self) -> list[Note]:
        """What has joined, and what has not."""
        joined = (note for join in self._joins.values() for note in join.notes())
        return [*self._notes, *merge_notes(joined)]

    def keep(self, options: ImportOptions) -> list[Attachment]:
        """Keep a copy of what the side files that some options name say."""
        sidecars, found = load_sidecars(options), []
        contents: dict[str, Any] = {"tools": sidecars.tools} if sidecars.tools else {}
        contents |= {index.kind: _entries(index) for index in sidecars.indexes}
        for kind, content in contents.items():
            paths = getattr(absolute(options), kind)
            kept = self._draft.keep(
                kind, msgspec.json.encode(masked(content) if options.mask else content)
            )
            found.append(Attachment(kind, _label(paths), kept, paths=paths))
        return found

    def note_given(self, options: ImportOptions, run_ids: Collection[str]) -> None:
        """Note on some runs the side files that came with their logs."""
        attachments = self.keep(options)
        for run_id in run_ids:
            self.set(run_id, attachments)

    def note_beside(self, files: tuple[LogFile, ...], run_ids: Collection[str]) -> None:
        """The same for catalogues that lay beside the logs, unless the user named others."""
        kept = self._draft.keep("tools", msgspec.json.encode(load_catalogue(files)))
        found = Attachment("tools", _label([file.label for file in files]), kept, found=True)
        for run_id in run_ids:
            if all(
                one.found or one.kind != "tools" for one in self._draft.runs[run_id].attachments
            ):
                self.set(run_id, [found])

    def set(
        self, run_id: str, attachments: Sequence[Attachment], but: Collection[str] = ()
    ) -> None:
        """Give a run these attachments, in place of any of their kinds or of the kinds `but`."""
        run, kinds = self._draft.runs[run_id], {*but, *(one.kind for one in attachments)}
        kept = tuple(old for old in run.attachments if old.kind not in kinds)
        self._draft.runs[run_id] = replace(run, attachments=(*kept, *attachments))

    def carry_over(self, earlier: Run, run_id: str, given: Collection[str]) -> None:
        """Give a rerun the tools and references of the job before it, as their files now are."""
        for old in earlier.attachments:
            if old.kind == "outcomes" or old.kind in given or old.found:
                continue
            present = old.paths and all(Path(path).exists() for path in old.paths)
            files = ImportOptions(**{old.kind: old.paths})  # type: ignore[arg-type]
            self.set(run_id, self.keep(files) if present else [old])
            text = f"The rerun was given the {old.kind} of {earlier.name}, as none were named."
            self._notes.append(Note(old.label, text))

    def offer(self, catalogue: Catalogue, label: str, run: str | None) -> list[Answer]:
        """Attach a catalogue that came alone to the named run, or to those that it fits."""
        draft, names = self._draft, {tool.name for tool in catalogue.tools}
        fitting = [one for one in draft.base.runs if one.name == run]
        fitting = fitting or [one for one in draft.base.runs if not run and self._fits(one, names)]
        kept = draft.keep("tools", msgspec.json.encode(catalogue))
        for target in fitting:
            self.attach(target, [Attachment("tools", _label([label]), kept)])
        if not fitting:
            text = "No run that lacks tools calls these, so it was applied to none."
            self._notes.append(Note(label, text))
        return [Answer(_label([label]), target.name, "attached") for target in fitting]

    def _fits(self, run: Run, names: Collection[str]) -> bool:
        """A wrong catalogue makes calls look invented, so most of them must be to its tools."""
        calls: Counter[bool] = Counter()
        for shard in (shard for shard in self._draft.shards if run.id in shard.rows):
            keys = self._draft.read(shard, "records", ["trajectory_id", "run_id", "catalogue"])
            bare = {key for key, run_id, tools in tuples_of(keys) if run_id == run.id and not tools}
            made = (
                tuples_of(self._draft.read(shard, "calls", ["trajectory_id", "tool"]))
                if bare
                else ()
            )
            calls.update(tool in names for key, tool in made if key in bare)
        return calls[True] > calls[False]

    def attach(
        self, run: Run, attachments: Sequence[Attachment], spared: Collection[int] = ()
    ) -> None:
        """Join side files to a run's trajectories. Those at `spared` positions get no outcome."""
        self.set(run.id, attachments)
        others = [one for one in attachments if one.kind != "outcomes"]
        self.revise(
            run.id,
            lambda old, log: self._apply(
                log, others if old.position in spared else attachments, run
            ),
        )

    def revise(self, run_id: str, change: Callable[[Filed, Trajectory], Trajectory]) -> None:
        """Pass every trajectory of a run through a function."""
        olds = sorted(self.writer.ledger.find(run_id, run_id=[run_id]))
        news = self.writer.stage((change(old, log), old.source) for old, log in bodies(olds))
        self.writer.put(run_id, list(map(Placing, news, olds)))

    def dressed(
        self,
        run_id: str,
        revisions: Sequence[Placing],
        given: Collection[str] = (),
        former: Collection[str] = (),
        known: bool = False,
    ) -> list[Placing]:
        """The revisions with what side files gave their trajectories, or hold for new ones.

        Reading has joined the kinds that are `given`. Format 1 joined the `former` ones, and left
        no mark. A catalogue that lay beside a log is for the logs that the run has `known`.
        """
        run = self._draft.runs[run_id]
        kinds = [kind for kind in SIDE_FILES if kind not in given]
        due = [
            one
            for one in run.attachments
            if one.kind in kinds and one.kind != "outcomes" and (known or not one.found)
        ]
        changed = (
            one
            for one in revisions
            if (one.old.record != one.new.record if one.old else due)
            if run.attachments or former or (one.old and one.old.run_id != run_id)
        )
        bare = {one.new: one.old for one in changed}

        def dress(news: Sequence[Filed]) -> Iterable[tuple[Trajectory, str]]:
            olds = dict(bodies(filter(None, map(bare.get, news))))
            for new, log in bodies(news):
                before = olds.get(bare[new]) if bare[new] else None  # type: ignore[arg-type]
                for kind in kinds if before else ():
                    log = _inherited(log, before, kind, kind in former)  # type: ignore[arg-type]
                lacking = [one for one in due if one.kind not in log.displaced]
                yield self._apply(log, lacking, run, replacing=False), new.source

        news = sorted(bare)
        parts = (news[start : start + _AT_ONCE] for start in range(0, len(news), _AT_ONCE))
        staged = self.writer.stage(pair for part in parts for pair in dress(part))
        dressed = dict(zip(news, staged, strict=True))
        return [
            one._replace(new=dressed[one.new]) if one.new in dressed else one for one in revisions
        ]

    def _apply(
        self, log: Trajectory, attachments: Sequence[Attachment], run: Run, replacing: bool = True
    ) -> Trajectory:
        for attachment in sorted(attachments, key=lambda one: SIDE_FILES.index(one.kind)):
            log = detached(log, attachment.kind) if replacing else log
            if attachment.kind == "tools":
                log = log if log.catalogue else replace(log, catalogue=self._load(attachment))
                continue
            key = (attachment.file, run.id)
            if key not in self._joins:
                self._joins[key] = Join(self._load(attachment), run.origin)
            # A side file is joined before a task that the log does not name gets its id.
            unnamed = (
                replace(log, task_id="", task_derived=False) if is_derived(log.task_id) else log
            )
            joined = self._joins[key].apply(unnamed)
            named = {"task_id": log.task_id, "task_derived": log.task_derived}
            log = joined if joined.task_id else replace(joined, **named)
        return log

    def _load(self, attachment: Attachment) -> Any:
        if attachment.file not in self._loaded:
            content = self._draft.kept(attachment.file)
            self._loaded[attachment.file] = (
                msgspec.json.decode(content, type=Catalogue)
                if attachment.kind == "tools"
                else _index(attachment, msgspec.json.decode(content, type=_Entries))
            )
        return self._loaded[attachment.file]


def _inherited(log: Trajectory, old: Trajectory, kind: str, former: bool) -> Trajectory:
    """A revision, with what a side file of one kind had given the trajectory."""
    if kind == "tools":
        supplied = old.catalogue and old.catalogue.supplied and not log.catalogue
        return replace(log, catalogue=old.catalogue) if supplied else log
    task = task_of(kind, old) if former and kind not in old.displaced else None
    fields = task.values if task else old.displaced.get(kind)
    regraded = (
        kind == "outcomes" and not task and log.outcome not in (None, unjoined(old, kind).outcome)
    )
    if not fields or kind in log.displaced or regraded:
        return log
    values = {field: getattr(old, field) for field in fields}
    for field in values.keys() & {"metadata", "scores"}:
        values[field] = values[field] | getattr(log, field)
    own = {field: msgspec.to_builtins(getattr(log, field)) for field in fields}
    if "task_id" in fields:
        own["task_id"], values["task_derived"] = fields["task_id"], old.task_derived
    return replace(log, **values, displaced=log.displaced | {kind: own})


def detached(log: Trajectory, kind: str) -> Trajectory:
    """A trajectory as its log has it, with regard to one kind of side file."""
    if kind == "tools":
        return replace(log, catalogue=None) if log.catalogue and log.catalogue.supplied else log
    bare = unjoined(log, kind)
    return bare if bare.task_id else with_task_id(bare)


def _entries(index: Index) -> _Entries:
    keys = index.by_key.items()
    by_id = {key: rows for key, rows in keys if isinstance(key, str)}
    by_request = {key.hex(): rows for key, rows in keys if isinstance(key, bytes)}
    return _Entries(index.tasks, by_id, by_request)


def _index(attachment: Attachment, entries: _Entries) -> Index:
    tasks = (replace(task, values=typed(task.values)) for task in entries.tasks)
    index = Index(attachment.kind, attachment.label, tasks)
    index.by_key = {bytes.fromhex(key): rows for key, rows in entries.by_request.items()}
    index.by_key.update(entries.by_id.items())
    return index


def _label(paths: Sequence[str]) -> str:
    names = [Path(path).name.encode(errors="replace").decode() for path in paths]
    return ", ".join(names[:3]) + (" and others" if names[3:] else "")

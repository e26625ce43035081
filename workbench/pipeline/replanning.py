"""The plan for a watched folder, kept so that a new file does not have all looked over again.

What changed is planned beside a few of its siblings. If those come out just as in the whole plan,
the part is trusted; if not, all is planned again, as it also is at intervals.
"""

import os
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.paths import expand, is_clutter
from workbench.importers.layouts.claims import Route
from workbench.importers.sources import Source
from workbench.pipeline.planning import Planned, plan_import
from workbench.store.workspace import Workspace

_SIBLINGS = 6


class StandingPlan:
    """A whole plan, and the files that have changed since it was made."""

    def __init__(self, workspace: Workspace, paths: Sequence[str | Path], asked: ImportOptions):
        self._workspace, self._asked = workspace, asked
        self._roots = [Path(path).expanduser() for path in paths]
        self.whole = plan_import(workspace, paths, asked)
        sources = self.whole.plan.sources
        self._order = sorted((source.file.parts, n) for n, source in enumerate(sources))
        self._index = {source.file: n for n, source in enumerate(sources)}
        self._changed: dict[LogFile, None] = {}
        self._owners = dict(self._homes())
        self._files: dict[int | None, list[LogFile]] = defaultdict(list)
        self._known: set[Route] = set()
        for file, _ in expand(paths):
            self._files[self._owner(file)].append(file)
            self._known.update(_above(file))

    def after(self, written: Collection[str]) -> Planned | None:
        """The plan once some more paths were written; None if that takes a whole one."""
        if not all(root.is_dir() for root in self._roots):
            return None
        with suppress(WorkbenchError, OSError):
            self._changed |= dict.fromkeys(file for path in written for file in self._at(path))
            if not self._changed.keys().isdisjoint(self._files[None]):
                return None  # A file of the whole job may bear on any attempt.
            touched = {n for n in map(self._owner, self._changed) if n is not None}
            chosen = touched | self._siblings()
            files = [file for owner in (None, *chosen) for file in self._files[owner]]
            listed = sorted({*files, *self._changed}, key=lambda file: file.parts)
            return self._with(plan_import(self._workspace, listed, self._asked), chosen, touched)
        return None

    def _with(
        self, part: Planned, chosen: Collection[int], touched: Collection[int]
    ) -> Planned | None:
        plan = self.whole.plan
        sources, options = list(plan.sources), list(self.whole.options)
        kinds = [(*_kind(sources[n]), options[n]) for n in chosen]
        seen = set()
        for source, read_with in zip(part.plan.sources, part.options, strict=True):
            index = self._index.get(source.file)
            seen.add(index)
            if index is not None and source == sources[index]:
                continue
            # What was left out here would be taken for attempts that left no log.
            has_changed = source.file in self._changed if index is None else index in touched
            if not has_changed or source.lost or (*_kind(source), read_with) not in kinds:
                return None
            if index is None:
                sources.append(source)
                options.append(read_with)
            else:
                sources[index] = source
        newly = {one.file for one in set(part.plan.skipped).difference(plan.skipped)}
        if not seen.issuperset(chosen) or newly - {file.label for file in self._changed}:
            return None
        claimed = tuple({*plan.claimed, *part.plan.claimed})
        joined = replace(plan, sources=tuple(sources), skipped=part.plan.skipped, claimed=claimed)
        return Planned(joined, options)

    def _homes(self) -> Iterator[tuple[Route, int]]:
        """The files of each source, and the folders that hold no other."""
        sources = self.whole.plan.sources
        counts = Counter(route for source in sources for route in _above(source.file))
        for index, source in enumerate(sources):
            home = source.file.parts
            while counts[home[:-1]] == 1 and len(sources) > 1:
                home = home[:-1]
            yield home, index
            for file in source.attempt.beside if source.attempt else ():
                yield file.parts, index

    def _owner(self, file: LogFile) -> int | None:
        return next((self._owners[one] for one in _above(file) if one in self._owners), None)

    def _siblings(self) -> set[int]:
        """Those next to each changed file, and some from all over."""
        step = max(1, len(self._order) // _SIBLINGS)
        found = self._order[::step]
        for file in self._changed:
            place = bisect(self._order, (file.parts,))
            found += self._order[max(0, place - _SIBLINGS // 2) : place + _SIBLINGS // 2]
        return {index for _, index in found}

    def _at(self, path: str) -> Iterator[LogFile]:
        """The files at an absolute path, spelt as the watched folder's own are.

        One that is gone raises an error, unless it never was in a plan.
        """
        if not os.path.lexists(path) and LogFile(path).parts not in self._known:
            return
        for root in self._roots:
            if Path(path).is_relative_to(root.absolute()):
                inner = Path(path).relative_to(root.absolute())
                if not any(map(is_clutter, inner.parts)):
                    yield from (file for file, _ in expand([root / inner]))


def _kind(source: Source) -> tuple[object, ...]:
    return source.run, source.format, source.mapping


def _above(file: LogFile) -> list[Route]:
    """Its own route, and those of the folders that it lies in."""
    parts = file.parts
    return [parts[:depth] for depth in range(len(parts), 0, -1)]

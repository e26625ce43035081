"""The plan of an import into a workspace, which knows how each source was read before.

A mapping, trace attributes and masking stay with their source until they are taken off.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.importers.discovery import discover
from workbench.importers.files.paths import Given, path_of
from workbench.importers.sources import Plan, Source
from workbench.pipeline.history import absolute, as_place, place_of
from workbench.store.ids import digest
from workbench.store.import_log import ImportLog, SourceEntry, read_log
from workbench.store.manifest import Manifest
from workbench.store.pins import Pin
from workbench.store.workspace import Workspace
from workbench.trust import runnable

MAPPINGS = "mappings"
_Reading = tuple[str | None, tuple[tuple[str, str], ...]]


class Planned(NamedTuple):
    """A plan, and the options that each of its sources is read with."""

    plan: Plan
    options: list[ImportOptions]


def plan_import(workspace: Workspace, paths: Sequence[Given], asked: ImportOptions) -> Planned:
    """Plan to import some paths into a workspace."""
    if asked.run is not None and not asked.run.strip():
        raise WorkbenchError("A run's name cannot be empty.")
    folder = workspace.path
    asked = replace(asked, importers=runnable(workspace.settings.importers))
    pin = Pin(folder)
    manifest, log = pin.manifest, read_log(folder, pin.manifest)
    latest = {as_place(entry.path): entry for entry in log.files}
    groups: dict[_Reading, list[Given]] = defaultdict(list)
    singled: dict[_Reading, list[Given]] = defaultdict(list)
    given = (asked.mapping, tuple(asked.attributes.items()))
    for path in paths:
        readings = {entry.path: _recalled(folder, entry, asked) for entry in _under(path, latest)}
        if len(shared := set(readings.values())) == 1:
            groups[shared.pop()].append(path)
            continue
        groups[given].append(path)
        for file, reading in readings.items():
            singled[reading] += [file] if reading != given and Path(file).is_file() else []
    plans, fault = [], None
    for (mapping, attributes), some in [*groups.items(), *singled.items()]:
        options = replace(asked, mapping=mapping, attributes=dict(attributes))
        try:
            plans += [(discover(some, options), absolute(options))] if some else []
        except WorkbenchError as error:
            # A folder may hold nothing but tables, each with a mapping of its own.
            if not any(singled.values()) or not all(Path(path_of(path)).is_dir() for path in some):
                raise
            fault = error
    if not plans:
        raise fault or WorkbenchError("Name a file, folder or pattern to import.")
    sources = {place_of(one): (one, options) for plan, options in plans for one in plan.sources}
    whole = _joined([plan for plan, _ in plans], tuple(one for one, _ in sources.values()))
    masked = _Masked(latest, log, manifest)
    return Planned(whole, [masked.options(*pair) for pair in sources.values()])


def remembered_mapping(folder: Path, log: ImportLog, paths: Sequence[str | Path]) -> str | None:
    """The file of the mapping that all of some paths were last read with, if there is one."""
    latest = {as_place(entry.path): entry for entry in log.files}
    found = {_kept_mapping(folder, entry) for path in paths for entry in _under(path, latest)}
    return found.pop() if len(found) == 1 else None


def _under(path: Given, latest: dict[str, SourceEntry]) -> list[SourceEntry]:
    place = as_place(os.path.abspath(Path(path_of(path)).expanduser()))  # noqa: PTH100
    if place in latest or not any(
        entry.mapping or entry.options.attributes for entry in latest.values()
    ):
        return [latest[place]] if place in latest else []
    inside = os.path.join(place, "")  # noqa: PTH118
    return [e for known, e in latest.items() if known.startswith(inside) or fnmatch(known, place)]


def _recalled(folder: Path, entry: SourceEntry, asked: ImportOptions) -> _Reading:
    """The mapping and the attributes for a file that was read before. An empty mapping is none."""
    mapping = _kept_mapping(folder, entry) if asked.mapping is None else asked.mapping
    return mapping, tuple((asked.attributes or entry.options.attributes).items())


def _kept_mapping(folder: Path, entry: SourceEntry) -> str | None:
    """The workspace's own copy of the mapping that a file was read with."""
    if entry.mapping is None:
        return None
    content = entry.mapping.encode()
    suffix = Path(entry.options.mapping or ".json").suffix
    path = folder / MAPPINGS / f"{digest(content)}{suffix}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    return str(path)


def _joined(plans: list[Plan], sources: tuple[Source, ...]) -> Plan:
    paths = {source.path for source in sources}
    return Plan(
        sources,
        tuple(
            one
            for plan in plans
            for one in plan.skipped
            if os.path.abspath(one.file) not in paths  # noqa: PTH100
        ),
        tuple(note for plan in plans for note in plan.notes),
        tuple(place for plan in plans for place in plan.claimed),
        tuple({run.name: run for plan in plans for run in plan.runs}.values()),
    )


class _Masked:
    def __init__(self, latest: dict[str, SourceEntry], log: ImportLog, manifest: Manifest) -> None:
        self._latest = latest
        masked = [entry for entry in log.files if entry.options.mask]
        runs = {run_id for entry in masked for run_id in entry.run_ids}
        # A file that is new may be a masked one's sibling, successor or copy.
        self._folders = {os.path.dirname(as_place(entry.path)) for entry in masked}  # noqa: PTH120
        self._sizes = {entry.size for entry in masked}
        self._names = {entry.run for entry in masked}
        self._names |= {run.name for run in manifest.runs if run.id in runs or run.masked}

    def options(self, source: Source, given: ImportOptions) -> ImportOptions:
        place = place_of(source)
        if earlier := self._latest.get(place):
            mask = earlier.options.mask
        else:
            near = os.path.dirname(place) in self._folders  # noqa: PTH120
            mask = near or source.size in self._sizes or source.run in self._names
        return replace(given, mask=True) if mask else given

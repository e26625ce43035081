"""The tool report: each tool's record, and the edits that would remove the most failures."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from classifiers.records import Catalogue, Record, Tool
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.outcomes import all_attempts, outcomes
from workbench.analysis.tools.edits import Change, Edit, propose, schema_of
from workbench.analysis.tools.usage import ToolUse, tool_use
from workbench.errors import WorkbenchError
from workbench.importers.dialects.rewriting import rewritten
from workbench.masking import mask
from workbench.store.durable import replacing
from workbench.store.selection import Selection

LEADING = 5
"""How many edits lead the report."""

Operation = dict[str, Any]


class ToolReport(Record, frozen=True):
    """What a selection shows about its tools."""

    uses: tuple[ToolUse, ...]
    edits: tuple[Edit, ...]
    """Each of the leading ones touches the most failures that those before it do not."""
    defined: dict[str, Tool]
    """Today's definition of each tool that has an edit."""
    failures: int
    """All the selection's failures."""
    reached: int
    """Those that the leading edits touch."""

    def today(self, change: Change) -> Any:
        """What the definition now has where a change applies; None if nothing."""
        tool = self.defined[change.tool]
        if change.parameter is None:
            return tool.description or None
        return (schema_of(tool, change.parameter) or {}).get(change.keyword)

    def patches(self) -> Iterator[tuple[Edit, str, list[Operation]]]:
        """Each edit's JSON Patch on each of its tools. Applied in order, none undoes another."""
        texts: dict[tuple[str, str | None], str] = {}

        def operation(change: Change) -> Operation:
            today, value = self.today(change), change.value
            if change.keyword == "description":
                place = change.tool, change.parameter
                value = texts[place] = extended(texts.get(place, today), value)
            name = (change.parameter or "").replace("~", "~0").replace("/", "~1")
            path = f"/parameters/properties/{name}" * bool(name) + f"/{change.keyword}"
            return {"op": "add" if today is None else "replace", "path": path, "value": value}

        for edit in self.edits:
            for tool in edit.tools:
                yield edit, tool, [operation(one) for one in edit.changes if one.tool == tool]

    def to_json(self) -> dict[str, Any]:
        """What `workbench tools --json` prints."""
        tools = {use.tool: _entry(use) for use in self.uses}
        for edit, tool, patch in self.patches():
            entry = tools.setdefault(tool, _entry(ToolUse(tool)))
            fields = {name: getattr(edit, name) for name in ("kind", "action", "why")}
            fields["count"] = edit.by_tool.get(tool, edit.count)
            evidence = {"failures": edit.failures, "trajectory_ids": list(edit.members[:20])}
            entry["edits"].append(fields | evidence | {"patch": patch})
        return {"tools": mask(list(tools.values()))}


def extended(today: Any, sentence: str) -> str:
    """A description with one more sentence."""
    text = str(today or "").rstrip()
    return f"{text}{'.' * text[-1:].isalnum()} {sentence}".lstrip()


def _entry(use: ToolUse) -> dict[str, Any]:
    return {
        "tool": use.tool,
        "calls": use.calls,
        "failed": use.refusals,
        "empty": use.empty,
        "needless": use.needless,
        "confused_with": [{"tool": name, "count": size} for name, size in use.confused_with],
        "misused_arguments": [
            {"argument": name, "count": size, "values": list(use.wrong_values.get(name, ()))}
            for name, size in use.wrong_arguments
        ],
        "invented_names": [{"name": name, "count": size} for name, size in use.invented_names],
        "edits": [],
    }


@cached_on_disk
def tool_report(selection: Selection) -> ToolReport:
    """Count each tool's calls and faults, and propose edits. It needs no references.

    A filter on what happened picks among the edits, and leaves their evidence whole.
    """
    proposed, defined = _proposals(all_attempts(selection))
    query = """
        SELECT trajectory_id, failed AND excluded IS NULL FROM trajectories
        SEMI JOIN members USING (trajectory_id)
    """
    members = pa.array([key for one in proposed for key in one.members], pa.string())
    keys, failing = selection.table(query, tables={"members": pa.table({"trajectory_id": members})})
    present, failed = set(keys.to_pylist()), set(keys.filter(failing).to_pylist())
    edits = [
        replace(one, members=some, failures=len(failed.intersection(some)))
        for one in proposed
        if (some := tuple(filter(present.__contains__, one.members)))
    ]
    ranked, reached = _ranked(edits, failed)
    counted = outcomes(selection)
    return ToolReport(
        tool_use(selection), ranked, defined, counted.failed + counted.flagged, reached
    )


@cached_on_disk
def _proposals(attempts: Selection) -> tuple[list[Edit], dict[str, Tool]]:
    """The edits, and their tools. Drawn from failures alone, one might bar what passes give."""
    defined = {t.name: t for one in reversed(_catalogues(attempts)) for t in reversed(one.tools)}
    edits = list(propose(attempts, defined))
    return edits, {change.tool: defined[change.tool] for one in edits for change in one.changes}


def _ranked(edits: Iterable[Edit], failed: set[str]) -> tuple[tuple[Edit, ...], int]:
    waiting = sorted(edits, key=lambda one: (-one.failures, -one.count, one.action))
    leading, left = list[Edit](), set(failed)
    while waiting and len(leading) < LEADING:
        gains = Counter({n: len(left.intersection(one.members)) for n, one in enumerate(waiting)})
        leading.append(waiting.pop(gains.most_common(1)[0][0]))
        left.difference_update(leading[-1].members)
    return (*leading, *waiting), len(failed) - len(left)


def patched_catalogue(selection: Selection) -> bytes:
    """The catalogue with every edit, in the form that it came in."""
    if not (catalogues := _catalogues(selection)):
        raise WorkbenchError("These runs have no tool definitions; import them with --tools FILE.")
    patches: dict[str, list[Operation]] = {}
    for _, tool, patch in tool_report(selection).patches():
        patches.setdefault(tool, []).extend(patch)
    return msgspec.json.format(msgspec.json.encode(rewritten(catalogues, patches))) + b"\n"


def write_patched(selection: Selection, path: Path) -> None:
    """Write that to a file, which appears whole or not at all."""
    content = patched_catalogue(selection)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise WorkbenchError(f"{path} could not be written: {error.strerror or error}.") from error


def _catalogues(selection: Selection) -> list[Catalogue]:
    """The selection's catalogues. The latest run's come first, since those are today's."""
    query = """
        SELECT catalogue FROM (FROM trajectories JOIN (
            SELECT run, min(position) AS began FROM trajectories GROUP BY run) USING (run))
        WHERE catalogue IS NOT NULL GROUP BY 1 ORDER BY max(began) DESC, count(*) DESC, 1
    """
    keys = [key for (key,) in selection.rows(query)]
    known = selection.snapshot.catalogues() if keys else {}
    return [known[key] for key in keys if key in known and known[key].tools]

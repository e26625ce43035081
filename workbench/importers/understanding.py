"""Infer one mapping for the logs that are alike, and stop where they hold more than it reads."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from classifiers.records import Trajectory
from workbench.importers.base.entries import BadRecord, Note, RecordError
from workbench.importers.base.fields import VAGUE_TASK_NAMES, squash
from workbench.importers.base.limits import MEGABYTE
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.shapes import Json, word
from workbench.importers.dialects.actions import WHOLE, find_marks, with_actions
from workbench.importers.dialects.chat import ROLES
from workbench.importers.files.containers import FileError
from workbench.importers.files.format import SHAPE_ERRORS, Format, refusing
from workbench.importers.files.logfile import LogFile
from workbench.importers.files.sampling import take_sample
from workbench.importers.formats.chats import labels, message_lists
from workbench.importers.formats.registry import format_named
from workbench.importers.formats.tables import formats as tables
from workbench.importers.formats.tables.accounting import describe, leftovers, strange_roles
from workbench.importers.formats.tables.choosing import is_messages
from workbench.importers.formats.tables.columns import column_values
from workbench.importers.formats.tables.guessing import conversation_lists, infer
from workbench.importers.formats.tables.mapping import JOINED, NONE, Mapping, UnclearError, flag
from workbench.importers.formats.tables.rows import Table, open_table
from workbench.importers.formats.tables.speakers import untold
from workbench.importers.layouts import folders
from workbench.importers.layouts.result_files import infer_results, row_of
from workbench.importers.sources import Source

_ACCOUNTED = ("table", "native")
_SURVEYED_BYTES = 8 * MEGABYTE
_FILES = 400
_ROWS = 1000
_TRAJECTORIES = 60
# What a mapping may add to a format that knows where its conversation is.
_LABELS = frozenset(
    "task_id model success reward grader ending tools expected_answer expected_tool_calls".split()
)


class Understanding:
    """Gives each source of a plan its mapping."""

    def __init__(self, given: Mapping, saved: Mapping | None) -> None:
        self.notes: list[Note] = []
        self.columns: set[str] = set()
        """Every column that was taken for a field."""
        self._given = given
        self._saved = saved
        self._inferred = False

    def of(self, sources: list[Source], keys: dict[LogFile, frozenset[str]]) -> list[Source]:
        """The sources with their mappings. `keys` are those of each file's first record."""
        kin: dict[object, list[Source]] = defaultdict(list)
        judged: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            known, attempt = format_named(source.format), source.attempt
            is_general = known.parse or known in (tables.FORMAT, message_lists.FORMAT)
            if is_general and (attempt is None or attempt.logs):
                kin[source.format, keys.get(source.file) or source.file].append(source)
            if attempt and attempt.layout == folders.NAME and attempt.beside:
                judged[source.run].append(source)
        self._inferred = not self._saved and sum(map(len, kin.values())) == len(sources)
        mappings = {
            s.file: m for group in kin.values() for m in [self._mapping(group)] for s in group
        }
        results = {run: self._results(group) for run, group in judged.items()}
        return [
            replace(
                source,
                mapping=mappings.get(source.file),
                attempt=source.attempt and replace(source.attempt, results=results.get(source.run)),
            )
            for source in sources
        ]

    def check_found(self, sources: list[Source]) -> None:
        """Raise `UnclearError` if a column that the user named is in no log that was mapped."""
        for field, column in self._given.columns.items() if self._inferred else ():
            if column not in (NONE, *self.columns):
                raise UnclearError(sources[0].label, f"it has no `{column}` to read as {field}")

    def _results(self, sources: list[Source]) -> Mapping:
        files = [source.attempt.beside for source in _spread(sources) if source.attempt]
        mapping, doubt = infer_results(list(map(row_of, files)), self._given)
        if doubt:
            raise UnclearError(files[0][0].label, doubt)
        if mapping.columns:
            self._note(sources, f"The files beside its logs were read as {describe([], mapping)}")
        self.columns |= set(mapping.columns.values())
        return mapping

    def _mapping(self, sources: list[Source]) -> Mapping | None:
        known, files = format_named(sources[0].format), [s.file for s in _spread(sources)]
        try:
            with refusing(files[0]):
                if known is tables.FORMAT:
                    rows, mapping, doubt = self._of_tables(sources, files)
                else:
                    rows, mapping, doubt = self._of_records(sources, files, known)
                stream = _trajectories(known, mapping, files)
                read = list(islice(stream, _TRAJECTORIES))
                # The first attempts may all have answered at once, and so show no protocol.
                later = () if any(map(_went_on, read)) else islice(stream, _ROWS)
                telling = read + list(islice(filter(_went_on, later), _TRAJECTORIES))
        except FileError:
            return self._saved  # Reading the file will say what is wrong with it.
        if not mapping.actions and (marks := find_marks(telling)):
            mapping = replace(mapping, actions=marks)
            read = [with_actions(trajectory, marks) for trajectory in read]
            self._note(
                sources, f"Its actions are written as text, marked by {' or '.join(marks[:8])}."
            )
        doubts = [doubt, _orphans(read, mapping, is_table=known is tables.FORMAT)]
        calls = sum(len(trajectory.calls) for trajectory in read)
        if rows and not self._saved and (known.name in _ACCOUNTED or not calls):
            said = {m.content for t in read for m in t.messages}
            shown = rows[: len(read)] if mapping.row_kind == "trajectory" else []
            own = {} if known is tables.FORMAT else {"messages": _conversation_key(rows)}
            doubts += leftovers(
                shown,
                replace(mapping, columns=own | mapping.columns),
                calls,
                said,
                native=bool(own),
            )
        for doubt in filter(None, doubts):
            raise UnclearError(files[0].label, doubt)
        self.columns |= set(mapping.columns.values())
        return mapping if mapping.columns or mapping.actions else None

    def _of_records(
        self, sources: list[Source], files: list[LogFile], known: Format
    ) -> tuple[list[Json], Mapping, str]:
        """A format reads its conversation and the native keys. The other keys are inferred."""
        given = self._given
        rows = list(islice((r for f in files for r in _records(f)), _ROWS)) if known.parse else []
        native = {word(key) for row in rows for key in row} & set(map(word, labels.KEYS))
        is_pure = all(labels.KEYS.issuperset(row) for row in rows)
        if (
            is_pure
            and not (given.columns or given.speakers or given.passing)
            and (native & {"success", "reward"} or not rows)
        ):
            return [], replace(given, columns={}), ""
        # Only the first and last turns of a conversation bear on its labels.
        short = [
            {
                k: v[:2] + v[2:][-2:] if is_messages(v) else v
                for k, v in row.items()
                if k != "scores" or not is_pure
            }
            for row in rows
        ]
        mapping, doubt = infer(short, given, labels_only=True)
        is_vague = squash(mapping.columns.get("task_id", "")) in VAGUE_TASK_NAMES
        stood_in = is_vague or any(map(labels.names_task, rows))
        columns = {
            field: column
            for field, column in mapping.columns.items()
            if field in given.columns
            or (
                field in _LABELS
                and (squash(field) not in native or field in ("success", "reward"))
                and not (field == "task_id" and (stood_in or is_pure))
                and not (field == "model" and "model" not in column.lower())
            )
        }
        if "error" in native or columns.get("ending") == "status":
            columns.pop("ending", None)
        if known.name == "native" and sum(map(is_messages, next(iter(rows), {}).values())) > 1:
            lists = conversation_lists(column_values(rows))
            columns = {"messages": JOINED.join(lists)} | columns if len(lists) > 1 else columns
        if given.speakers or "calls" in columns:
            columns.setdefault("messages", _conversation_key(rows))
        if given.columns.get("success") == NONE:
            columns = {field: column for field, column in columns.items() if field != "reward"} | {
                "success": NONE
            }
        elif not (given.columns or given.passing) and all(
            field == column for field, column in columns.items()
        ):
            columns = {}
        mapping = replace(mapping, columns=columns)
        if columns and (found := {f: c for f, c in columns.items() if f != c}):
            self._note(sources, f"Its own keys were read as {describe([], Mapping(found))}")
        return rows, mapping, doubt

    def _of_tables(
        self, sources: list[Source], files: list[LogFile]
    ) -> tuple[list[Json], Mapping, str]:
        given, saved = self._given, self._saved
        section = (saved or given).section
        opened = [(f, table) for f in files if (table := open_table(take_sample(f), section))]
        if not opened:
            raise FileError(files[0].label, "it is not a table")
        rows = list(islice((row for _, table in opened for row in table.telling()), _ROWS))
        first = opened[0][1]
        if saved:
            mapping, doubt = replace(saved, speakers=saved.speakers | given.speakers), ""
            if missing := tables.missing_columns(first, saved):
                self._note(
                    sources,
                    f"Its first rows lack the mapped {', '.join(map(repr, missing.values()))}.",
                )
        else:
            mapping, doubt = infer(rows, replace(given, section=first.section))
            if not mapping.has_conversation:
                raise FileError(files[0].label, "it is not a table")
            self._note(
                sources,
                f"Read as a row per {mapping.row_kind}, with the columns guessed as"
                f" {describe(rows, mapping)}",
            )
            doubt = doubt or (_other_sections(*opened[0]) if not section else "")
        for name in strange_roles(rows, mapping)[:1]:
            doubt = doubt or untold(name)
        if "role" in mapping.columns:
            mapping = self._with_speakers(sources, opened, mapping, rows)
        if (
            "tool" in mapping.columns
            and "arguments" not in mapping.columns
            and "[]" not in mapping.columns["tool"]
        ):
            self._note(
                sources, "It has no column of arguments, so findings about them may be false."
            )
        return rows, mapping, doubt

    def _with_speakers(
        self,
        sources: list[Source],
        opened: list[tuple[LogFile, Table]],
        mapping: Mapping,
        rows: list[Json],
    ) -> Mapping:
        """A speaker has one role throughout, which the first conversation to show it settles."""
        names = column_values(rows).get(mapping.columns["role"], ())
        if all(word(name) in ROLES or name in mapping.speakers for name in map(str, names)):
            return mapping
        roles = dict(mapping.speakers)
        learning = replace(mapping, speakers=roles)
        for found in (found for pair in opened for found in tables.assemblies(*pair, learning)):
            with suppress(RecordError, *SHAPE_ERRORS):
                roles |= {} if isinstance(found, BadRecord) else found[2].roles()
        for name in (
            name for name in map(str, names) if name not in roles and word(name) not in ROLES
        ):
            raise UnclearError(sources[0].label, untold(name))
        told = [
            f"{name[:40]!r} as {role}"
            for name, role in roles.items()
            if word(name) not in ROLES and name not in mapping.speakers
        ]
        self._note(sources, f"The speakers were told by what they do: {', '.join(told[:8])}.")
        return learning

    def _note(self, sources: list[Source], text: str) -> None:
        others = f" and {len(sources) - 1:,} like it" if len(sources) > 1 else ""
        self.notes.append(Note(sources[0].label + others, text))


def _spread(sources: list[Source]) -> list[Source]:
    return sources[:: 1 + len(sources) // _FILES]


def _went_on(trajectory: Trajectory) -> bool:
    return any(message.role == "assistant" for message in trajectory.messages[:-1])


def _records(file: LogFile) -> list[Json]:
    """A file's first records, and if they are few of its whole, those that differ from them."""
    sample = take_sample(file)
    is_seen = sample.complete or sample.has("success") or sample.has("reward")
    table = None if is_seen or file.size > _SURVEYED_BYTES else open_table(sample)
    return table.telling() if table and not table.section else sample.objects


def _conversation_key(rows: list[Json]) -> str:
    return next(
        (key for row in rows for key, value in row.items() if is_messages(value)), "messages"
    )


def _trajectories(known: Format, mapping: Mapping, files: list[LogFile]) -> Iterator[Trajectory]:
    for file in files:
        entries = islice(tables.read_mapped(known, mapping, file, ImportOptions()), _ROWS)
        yield from (entry for entry in entries if isinstance(entry, Trajectory))


def _other_sections(file: LogFile, table: Table) -> str:
    for name in (name for name in table.sections if table.section not in (None, name)):
        other = open_table(take_sample(file), name)
        if other and other.guess.columns.items() >= {
            (f, c)
            for f, c in table.guess.columns.items()
            if f in ("messages", "tool", "role", "calls")
        }:
            return (
                f"both {table.section!r} and {name!r} hold conversations; import each by itself,"
                f" with {flag('section', name)}"
            )
    return ""


def _orphans(read: list[Trajectory], mapping: Mapping, *, is_table: bool) -> str:
    """The doubt that results raise where the calls that they answer were not read."""
    orphans = calls = 0
    for trajectory in (t for t in read if not t.gaps and NONE not in mapping.actions):
        calls += len(trajectory.calls)
        calling = {
            index for call in trajectory.calls for index in (call.message, call.result_message)
        }
        # What answers an agent's last word may be the harness's farewell.
        for index, message in enumerate(trajectory.messages[1 : None if is_table else -1], 1):
            after_reply = is_table or trajectory.messages[index - 1].role == "assistant"
            orphans += message.role == "tool" and after_reply and not {index, index - 1} & calling
    if not orphans or (calls and orphans < max(2, 0.1 * calls)):
        return ""
    scope = (
        "".join(mapping.columns.get("role", "").partition("[].")[:2])
        if "[]." in mapping.columns.get("role", "")
        else ""
    )
    remedy = (
        f"name the column of the tools' names with {flag('tool', f'{scope}COLUMN')}"
        if "role" in mapping.columns
        else f"say what marks a call, as in {flag('actions', '<action>')}"
        f" or {flag('actions', WHOLE)}"
    )
    where = mapping.columns.get("role") or mapping.columns.get("messages", "messages")
    return (
        f"`{where}` has {orphans:,} results of tools that answer no call that was read; {remedy},"
        f" or go on without those calls with {flag('actions', NONE)}"
    )

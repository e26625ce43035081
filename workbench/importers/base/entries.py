"""What reading a file gives, beside trajectories and catalogues."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from classifiers.records import Catalogue, Record, Trajectory
from workbench.errors import WorkbenchError


class RecordError(WorkbenchError):
    """One record cannot be read. The message is only the cause: the reader adds the place."""


class Item(Record, frozen=True):
    """One decoded JSON value or table row."""

    line: int
    """The line that it starts on, from 1."""
    value: Any
    """Plain data. It holds no NaN and no lone surrogate."""


class BadRecord(Record, frozen=True):
    """A record that was set aside while the rest of its file was imported."""

    file: str
    """The file, as the user named it."""
    line: int | None
    """The line that it starts on, from 1; None if it has no one place."""
    cause: str
    """What is wrong with it."""
    text: str = ""
    """Its beginning."""


class Tally(Record, frozen=True):
    """How one stretch of a log joined to a separate file."""

    kind: str
    """`references` or `outcomes`."""
    rows: int
    """Entries in that file."""
    used: frozenset[int]
    """The numbers of those that joined."""
    joined: int
    """Trajectories that got an entry."""
    missed: int
    """Trajectories that got none."""
    examples: tuple[str, ...]
    """A few of the task ids that got none."""


class Note(Record, frozen=True):
    """Something that was inferred, or that did not join."""

    file: str
    """The file that it is about."""
    text: str
    """One sentence."""
    tally: Tally | None = None
    """The counts behind it, which `notes.merge_notes` sums over a whole import."""


class Task(Record, frozen=True):
    """What a separate file says about a task or one attempt at it, to be joined to a log."""

    values: dict[str, Any]
    """Fields of `Trajectory` by name, such as `references`, `policy` or `outcome`."""
    task_id: str = ""
    """The task; empty if the file has no ids."""
    query: str = ""
    """The user's request, which joins where ids do not."""
    trial: int | None = None
    """The attempt; None for all."""
    model: str = ""
    """The model or run; empty for all."""


Entry = Trajectory | Catalogue | Task | BadRecord | Note


EXAMPLES = 3
NO_LOG = "The attempt left no readable conversation"


def merge_notes(notes: Iterable[Note]) -> list[Note]:
    """Remove repeats, and sum the counts of what joined."""
    plain: dict[Note, None] = {}
    tallies: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for note in notes:
        if note.tally:
            tallies[note.file, note.tally.kind].append(note.tally)
        else:
            plain[note] = None
    return [*plain, *(Note(file, describe(_sum(found))) for (file, _), found in tallies.items())]


def describe(tally: Tally) -> str:
    """Say what joined and what did not."""
    total, unused = tally.joined + tally.missed, tally.rows - len(tally.used)
    text = f"{tally.kind.capitalize()} joined {tally.joined:,} of {total:,} trajectories"
    if tally.missed:
        named = f" (such as task {', '.join(tally.examples)})" if tally.examples else ""
        text += f"; {tally.missed:,} did not join{named}"
    if unused:
        text += f"; {unused:,} of {tally.rows:,} entries matched no trajectory"
    return text + "."


def _sum(tallies: list[Tally]) -> Tally:
    examples = dict.fromkeys(example for tally in tallies for example in tally.examples)
    return Tally(
        kind=tallies[0].kind,
        rows=tallies[0].rows,
        used=frozenset().union(*(tally.used for tally in tallies)),
        joined=sum(tally.joined for tally in tallies),
        missed=sum(tally.missed for tally in tallies),
        examples=tuple(examples)[:EXAMPLES],
    )

"""Gather the notes of an import's files and parts into one account."""

from collections import defaultdict
from collections.abc import Iterable

from workbench.importers.entries import Note, Tally

EXAMPLES = 3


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

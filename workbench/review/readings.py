"""Checking and keeping readings, whoever the reader is."""

import json
from collections import Counter
from typing import get_args

from msgspec.structs import replace

from classifiers.findings import Owner
from workbench.errors import WorkbenchError
from workbench.review.entries import Reading, Review, Subject
from workbench.review.journal import Journal
from workbench.review.lookup import load_raw
from workbench.review.quotes import LONGEST, quote_fault
from workbench.review.schema import now, prepared
from workbench.store.database import DATABASE
from workbench.store.folder import Folder
from workbench.store.stored import Stored
from workbench.store.workspace import Workspace

# Up to version 2 the judge's root cause was an answer of its own kind, without a quote.
_OPINIONS = """
    SELECT trajectory_id, model, opinion FROM judgements AS j
    WHERE rubric = 'root-cause' AND version <= 2 AND status = 'judged' AND NOT EXISTS (
        SELECT 1 FROM reviews AS r
        WHERE r.trajectory_id = j.trajectory_id AND kind = 'reading' AND key = 'judge:' || model)
    ORDER BY version
"""


def checked(stored: Stored, reading: Reading) -> Reading:
    """A reading with its texts tidied, or an error that says why it is refused."""
    texts = {name: " ".join(getattr(reading, name).split()) for name in LONGEST}
    if stored.trajectory.outcome:
        raise WorkbenchError("The log says that this attempt passed; a reading explains a failure.")
    if not texts["cause"]:
        raise WorkbenchError("Say in a sentence what the cause was.")
    if not texts["by"]:
        raise WorkbenchError("Name the reader, as `by`.")
    for name, text in texts.items():
        if len(text) > LONGEST[name]:
            raise WorkbenchError(
                f"The {name} has {len(text):,} characters; the most is {LONGEST[name]}."
            )
        if text.encode(errors="replace").decode() != text:
            raise WorkbenchError(f"The {name} holds a character that is not valid Unicode.")
    if reading.owner not in get_args(Owner):
        raise WorkbenchError(f"The owner must be one of {', '.join(get_args(Owner))}.")
    if reading.message is None:
        raise WorkbenchError("Name the message where it went wrong.")
    if fault := quote_fault(stored.trajectory, reading.message, reading.quote):
        raise WorkbenchError(fault)
    return replace(reading, **texts)


def add_reading(workspace: Folder, stored: Stored, reading: Reading) -> Reading:
    """Keep a reading that passes the checks, in place of the same reader's earlier one."""
    reading = checked(stored, reading)
    for earlier in readings_of(workspace, stored.id):
        # Saying the same again does not overrule a reviewer.
        if earlier.rejected and (earlier.key, earlier.cause) == (reading.key, reading.cause):
            reading = replace(reading, rejected=True)
    Journal(workspace).restore([_entry(stored, reading)])
    return reading


def reject_reading(workspace: Folder, trajectory_id: str, key: str, rejected: bool = True) -> None:
    """Reject a reading, or let it count again."""
    journal = Journal(workspace)
    journal.restore(
        replace(entry, remark=replace(entry.remark, rejected=rejected), updated=now())
        for entry in journal.entries("reading", trajectory_id=trajectory_id)
        if entry.key == key
    )


def readings_of(workspace: Folder, trajectory_id: str | None = None) -> list[Reading]:
    """The readings of one trajectory or of all: people's first, then the latest."""
    entries = Journal(workspace).entries("reading", trajectory_id=trajectory_id)
    found = [entry.remark for entry in reversed(entries) if isinstance(entry.remark, Reading)]
    return sorted(found, key=lambda one: (one.rejected, one.source != "person"))


def earlier_causes(workspace: Folder) -> list[tuple[Reading, int]]:
    """A reading for each cause in use, with how often it was given, the commonest first."""
    standing = [one for one in readings_of(workspace) if not one.rejected]
    first = {one.cause: one for one in reversed(standing)}
    return [(first[cause], n) for cause, n in Counter(one.cause for one in standing).most_common()]


def adopt_opinions(workspace: Workspace) -> None:
    """Keep as readings the root causes that a judge gave in formats 1 and 2."""
    if not (workspace.path / DATABASE).exists():
        return
    with workspace.database() as database:
        judged = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'judgements'")
        rows = prepared(database).execute(_OPINIONS).fetchall() if judged.fetchone() else []
    if not rows:
        return
    held = {one.id: one for one in load_raw(workspace.snapshot(), {row[0] for row in rows})}
    Journal(workspace).restore(
        _entry(held[key], _from_opinion(json.loads(opinion), model))
        for key, model, opinion in rows
        if key in held
    )


def _from_opinion(opinion: dict, model: str) -> Reading:
    values = opinion["values"]
    cause = opinion.get("reason") or values["fault_type"].replace("_", " ").capitalize()
    message = next(iter(opinion.get("messages", ())), None)
    return Reading(cause, message, "", values["owner"], "", model, "judge")


def _entry(stored: Stored, reading: Reading) -> Review:
    return Review(Subject.of(stored), reading.key, reading, now(), len(stored.trajectory.messages))

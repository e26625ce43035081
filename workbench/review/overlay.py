"""The corrections that the store lays over the detectors' findings."""

import sqlite3
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from classifiers.records import Record
from workbench.review.entries import Missed, MovedRoot, Ruling
from workbench.review.rows import read_entries


class Added(NamedTuple):
    """A finding that a person added."""

    finding_id: str
    trajectory_id: str
    mode: str
    severity: str
    message: int | None
    call: int | None
    tool: str | None
    summary: str


class Root(NamedTuple):
    """A root cause that a person moved."""

    trajectory_id: str
    finding_id: str
    origin: int | None
    owner: str


class Overlay(Record, frozen=True):
    """Every review that changes what a query returns."""

    rejected: tuple[str, ...] = ()
    """Ids of rejected findings."""
    confirmed: tuple[str, ...] = ()
    """Ids of confirmed findings."""
    added: tuple[Added, ...] = ()
    """Findings that the detectors missed."""
    roots: tuple[Root, ...] = ()
    """Moved root causes."""
    tags: tuple[tuple[str, str], ...] = ()
    """Pairs of a trajectory's id and a tag."""

    @property
    def key(self) -> str:
        """A fingerprint for caches. Notes are no part of it, so writing one recomputes nothing."""
        return blake2b(msgspec.msgpack.encode(self), digest_size=8).hexdigest()


def read_overlay(connection: sqlite3.Connection) -> Overlay:
    """Read the corrections from a workspace's database."""
    decided: dict[str, list[str]] = {"rejected": [], "confirmed": []}
    added, roots, tags = [], [], []
    for entry in read_entries(connection, ("finding", "missed", "root_cause", "tag")):
        trajectory_id = entry.subject.trajectory_id
        match entry.remark:
            case Ruling(decision=decision):
                decided[decision].append(entry.key)
            case Missed(mode, severity, summary, message, call, tool):
                added.append(
                    Added(entry.key, trajectory_id, mode, severity, message, call, tool, summary)
                )
            case MovedRoot(finding_id=finding_id, origin=origin, owner=owner):
                roots.append(Root(trajectory_id, finding_id, origin, owner))
            case _:
                tags.append((trajectory_id, entry.key))
    rejected, confirmed = tuple(decided["rejected"]), tuple(decided["confirmed"])
    return Overlay(rejected, confirmed, tuple(added), tuple(roots), tuple(tags))

"""Which column holds what, as it is saved and as `--field` says it."""

import shlex
from pathlib import Path
from typing import Literal, get_args

import msgspec

from classifiers.records import Record, Role
from workbench.errors import WorkbenchError
from workbench.importers.base.fields import FIELDS
from workbench.importers.files.containers import FileError
from workbench.importers.files.logfile import LogFile

JOINED = " + "
"""Stands between columns that are read one after the other, as `prompt + completion` are."""
NONE = "none"
"""In place of a column, this says that the log has no such field."""
CONVERSATION = ("messages", "calls", "tool", "role", "content")
_ALIASES = {"task": "task_id", "outcome": "success"}
_SETTINGS = ("pass", "actions", "section", "ignore")
_SPEAKER = "speaker."


class UnclearError(WorkbenchError):
    """A log can be read in several ways, or holds more than was understood."""

    def __init__(self, label: str, doubt: str) -> None:
        super().__init__(label, doubt)

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.args[1]}."


class Mapping(Record, frozen=True, forbid_unknown_fields=True):
    """How to read a table or unfamiliar JSON. Columns that it leaves out become metadata."""

    columns: dict[str, str]
    """For each field, its column. `a.b` is a nested key, and `a[].b` a key of each item of `a`."""
    section: str | None = None
    """The sheet, or the top-level JSON key, that holds the rows; None to find it."""
    speakers: dict[str, Role] = {}  # noqa: RUF012
    """The role of each speaker that has a name of its own. Others are told by what they do."""
    passing: tuple[str, ...] = ()
    """The outcome's words that pass, so that every other fails; or the lowest score that does."""
    actions: tuple[str, ...] = ()
    """What marks an action that is written as text, such as `<action>` or `Action:`."""
    ignored: tuple[str, ...] = ()
    """Columns that are no outcome, call or conversation, whatever they look like."""

    @property
    def row_kind(self) -> Literal["trajectory", "call", "message"]:
        """What one row of the file is."""
        if "messages" not in self.columns:
            if "[]" not in self.columns.get("role", "[]"):
                return "message"
            if "[]" not in self.columns.get("tool", "[]"):
                return "call"
        return "trajectory"

    @property
    def has_conversation(self) -> bool:
        """Whether it says where messages or calls are."""
        mapped = self.columns.keys()
        spoken = {"role", "content"} <= mapped or {"request", "answer"} <= mapped
        return spoken or bool(mapped & {"messages", "calls", "tool"})

    def to_json(self) -> bytes:
        """The content of its file."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def given_by(settings: dict[str, str]) -> Mapping:
    """The part of a mapping that some `--field` flags give."""
    columns, speakers = {}, {}
    for key, value in settings.items():
        if key.startswith(_SPEAKER) and value in get_args(Role):
            speakers[key.removeprefix(_SPEAKER)] = value
        elif value and _ALIASES.get(key, key) in FIELDS:
            columns[_ALIASES.get(key, key)] = value
        elif not value or key not in _SETTINGS:
            keys = ", ".join([*_ALIASES, *_SETTINGS, "speaker.NAME", *FIELDS])
            raise WorkbenchError(
                f"--field or --attribute takes FIELD=NAME, not '{key}={value}'; the fields: {keys}."
            )
    passing, actions, ignored = (
        tuple(filter(None, map(str.strip, settings.get(key, "").split(","))))
        for key in ("pass", "actions", "ignore")
    )
    return Mapping(
        columns,
        settings.get("section"),
        msgspec.convert(speakers, dict[str, Role]),
        passing,
        actions,
        ignored,
    )


def flag(field: str, value: str) -> str:
    """The flag that settles a doubt, as a shell takes it."""
    return f"--field {shlex.quote(f'{field}={value}')}"


def save_mapping(mapping: Mapping, path: Path) -> None:
    """Write a mapping where `--mapping` can name it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(mapping.to_json())
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror}.") from error


def load_mapping(path: str) -> Mapping:
    """Read a saved mapping."""
    file = LogFile(path)
    try:
        mapping = msgspec.convert(file.document(), Mapping)
    except msgspec.ValidationError as error:
        raise FileError(file.label, f"it is not a mapping ({error})") from None
    for field in mapping.columns.keys() - FIELDS.keys():
        raise FileError(file.label, f"{field!r} is no field; the fields are {', '.join(FIELDS)}")
    if not mapping.has_conversation:
        raise FileError(file.label, "it maps none of messages, calls, tool, or role with content")
    return mapping

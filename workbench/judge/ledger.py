"""What the judge said, in the workspace's database. It outlives any re-import or re-analysis."""

import sqlite3
from typing import Any, Literal

import msgspec

from classifiers.records import Record
from workbench.judge.replies import Opinion
from workbench.judge.rubrics import QUESTION, ROOT_CAUSE, RUBRICS, Rubric, ask
from workbench.review.entries import Reading
from workbench.store.folder import Folder

Status = Literal["judged", "unusable", "no_reply"]

LABEL_PREFIX = "judge: "
"""A question's answers are the label whose key is this and the question."""

# The store finds the two views by their names, and offers them as measures and as a filter.
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS judgements (
    trajectory_id TEXT NOT NULL,
    rubric TEXT NOT NULL,
    question TEXT NOT NULL,
    version INTEGER NOT NULL,
    model TEXT NOT NULL,
    request TEXT NOT NULL,
    status TEXT NOT NULL,
    opinion TEXT,           -- JSON; null unless judged
    problem TEXT NOT NULL,
    reply TEXT NOT NULL,
    shortened INTEGER NOT NULL,
    seen INTEGER,
    PRIMARY KEY (trajectory_id, rubric, question, version, model)
);
CREATE INDEX IF NOT EXISTS judgements_by_request ON judgements (request, model);
CREATE VIEW IF NOT EXISTS scores_judge AS
    SELECT trajectory_id,
           iif(question = '', rubric || '.' || field.key, question)
               || ' (judged by ' || model || ', v' || version || ')' AS name,
           CASE field.value WHEN 'yes' THEN 1 WHEN 'no' THEN 0 ELSE field.value END AS value
    FROM judgements, json_each(opinion, '$.values') AS field
    WHERE field.type = 'integer' OR field.value IN ('yes', 'no');
CREATE VIEW IF NOT EXISTS labels_judge AS
    SELECT trajectory_id, '{LABEL_PREFIX}' || question AS key,
           json_extract(opinion, '$.values.answer') AS value
    FROM judgements
    WHERE rowid IN (
        SELECT max(rowid) FROM judgements WHERE rubric = '{QUESTION}' AND status = 'judged'
        GROUP BY trajectory_id, question
    );
"""
_HAS_SEEN = "SELECT 1 FROM pragma_table_info('judgements') WHERE name = 'seen'"


class Judgement(Record, frozen=True):
    """One model's answer to one rubric about one trajectory, or the lack of one."""

    trajectory_id: str
    """The trajectory."""
    rubric: str
    """The rubric's id."""
    question: str
    """The user's question; empty for the other rubrics."""
    version: int
    """The rubric's version."""
    model: str
    """The judge."""
    request: str
    """A hash of the prompt."""
    status: Status
    """`unusable` and `no_reply` both mean not judged, but only the first was paid for."""
    opinion: Opinion | None = None
    """Set if it was judged."""
    problem: str = ""
    """Why it was not."""
    reply: str = ""
    """The start of an unusable reply."""
    shortened: bool = False
    """Whether the judge saw a shortened log."""
    seen: int | None = None
    """How many messages the conversation then had; None if that was not recorded."""

    def is_outgrown(self, messages: int) -> bool:
        """Whether a conversation of this length has gone on since it was judged."""
        return self.seen is not None and self.seen < messages

    @property
    def reading(self) -> Reading | None:
        """What a reply to the root-cause rubric comes to. This record is only its receipt."""
        if self.opinion is None or (self.rubric, self.version) != (
            ROOT_CAUSE.id,
            ROOT_CAUSE.version,
        ):
            return None
        said: dict[str, Any] = self.opinion.values
        message = next(iter(self.opinion.messages), None)
        return Reading(**said, message=message, by=self.model, source="judge")

    @property
    def source(self) -> str:
        """Who said so, in words."""
        return f"{self.model}, rubric v{self.version}"

    @property
    def definition(self) -> Rubric:
        """The rubric as it stands today, for its names and scales."""
        return ask(self.question) if self.rubric == QUESTION else RUBRICS[self.rubric]


class Judgements:
    """The stored judgements. Each is one statement, so a killed process loses none that it had."""

    def __init__(self, workspace: Folder) -> None:
        self._workspace = workspace

    def record(self, *judgements: Judgement) -> None:
        """Store these, in place of earlier attempts at the same."""
        marks = ", ".join("?" * len(Judgement.__struct_fields__))
        with self._workspace.database() as database:
            if not _exists(database):
                database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            if not database.execute(_HAS_SEEN).fetchone():
                database.execute("ALTER TABLE judgements ADD COLUMN seen INTEGER")
            rows = map(_row, judgements)
            database.executemany(f"INSERT OR REPLACE INTO judgements VALUES ({marks})", rows)

    def of(self, trajectory_id: str) -> list[Judgement]:
        """Everything said about one trajectory, oldest first."""
        return self._where("trajectory_id = ?", trajectory_id)

    def everything(self) -> list[Judgement]:
        """Every judgement in the workspace, oldest first."""
        return self._where("true")

    def answering(self, request: str, model: str) -> list[Judgement]:
        """The judgements that came of this very prompt, about any trajectory."""
        return self._where("request = ? AND model = ?", request, model)

    def _where(self, condition: str, *values: str) -> list[Judgement]:
        with self._workspace.database() as database:
            if not _exists(database):
                return []
            query = f"SELECT * FROM judgements WHERE {condition} ORDER BY rowid"
            return [_judgement(row) for row in database.execute(query, values)]


def _exists(database: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM sqlite_master WHERE name = 'judgements'"
    return database.execute(query).fetchone() is not None


def _row(judgement: Judgement) -> tuple[Any, ...]:
    opinion = judgement.opinion and msgspec.json.encode(judgement.opinion).decode()
    return tuple((msgspec.structs.asdict(judgement) | {"opinion": opinion}).values())


def _judgement(row: tuple[Any, ...]) -> Judgement:
    fields = dict(zip(Judgement.__struct_fields__, row, strict=False))  # Format 2 has no `seen`.
    fields["opinion"] = fields["opinion"] and msgspec.json.decode(fields["opinion"])
    return msgspec.convert(fields, Judgement, strict=False)

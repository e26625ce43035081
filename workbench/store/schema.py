"""The columns of the views that `Selection.sql` queries.

Each view holds the rows of the selected trajectories only. Beside the columns listed here, every
view has `trajectory_id`, `run` (the run's present name) and `run_id` (which outlives a rename).
Indexes count from 0. Text that comes from a log is untrusted: bind it as a parameter.

These tables are derived from the stored trajectories, so a workspace recomputes them when it is
next opened after any change here.
"""

from typing import Literal, NamedTuple

ColumnType = Literal["text", "integer", "number", "flag", "texts"]


class Column(NamedTuple):
    """One column of a view."""

    name: str
    type: ColumnType
    meaning: str


def _columns(*rows: tuple[str, ColumnType, str]) -> tuple[Column, ...]:
    keys = (
        Column("trajectory_id", "text", "The trajectory's stable id."),
        Column("run_id", "text", "The run's fixed id."),
    )
    return (*keys, *(Column(*row) for row in rows))


TRAJECTORIES = _columns(
    ("position", "integer", "Order of import; unique in the workspace, so it serves as a sort key."),
    ("suite", "text", "The set of tasks; empty if the log names none."),
    ("task_id", "text", "The task. Runs pair on suite and this."),
    ("trial", "integer", "Which attempt; unique within a run, suite and task."),
    ("model", "text", "The agent's model; empty if not logged."),
    ("source", "text", "The file that it was read from."),
    ("content", "text", "Hash of the model, messages and calls; the same in any run or workspace."),
    ("outcome", "flag", "Whether the log says that it succeeded; null if it does not say."),
    ("reward", "number", "The logged score."),
    ("excluded", "text", "Why success rates leave it out; null if they do not."),
    ("error", "text", "The crash, step limit or overflow that ended it."),
    ("verdict", "text", "`fail` if any finding is decisive, else `pass`."),
    ("failed", "flag", "Whether it counts as a failure: by the outcome if logged, else the verdict."),
    ("decisive", "integer", "Number of decisive findings."),
    ("finding_count", "integer", "Number of findings that are not hints."),
    ("modes", "texts", "Distinct modes of those findings, with the modes under their `also`."),
    ("root_finding_id", "text", "The root cause's finding. All `root_` columns are null without one."),
    ("root_mode", "text", "Its mode."),
    ("root_kind", "text", "Its kind."),
    ("root_tool", "text", "Its tool."),
    ("root_path", "text", "Its argument path."),
    ("root_call", "integer", "Index of its call."),
    ("root_message", "integer", "The message where it showed."),
    ("root_origin", "integer", "The message where it entered."),
    ("root_owner", "text", "`agent`, `user`, `environment`, `task` or `undetermined`."),
    ("root_summary", "text", "Its one-sentence summary."),
    ("not_checked", "text", "JSON object of mode to reason. It has few distinct values: group by it."),
    ("crashed", "text", "JSON object of detector to error; null if none crashed."),
    ("ending", "text", "`reply`, `handover`, `user_left`, `harness` or `call`."),
    ("request", "text", "The first user message, cut to 1,000 characters."),
    ("message_count", "integer", "Number of messages."),
    ("call_count", "integer", "Number of calls."),
    ("error_count", "integer", "Number of calls that failed, flagged or inferred."),
    ("reference_calls", "integer", "Calls in the best-fitting reference; null without a reference."),
    ("reference_learned", "flag", "Whether that reference was learned from passing trials."),
    ("match", "text", "How the reference binds: `effects`, `calls` or `sequence`; null without one."),
    ("executed", "flag", "False if the calls were only proposed."),
    ("input_tokens", "integer", "Prompt tokens."),
    ("output_tokens", "integer", "Completion tokens."),
    ("cost", "number", "The agent's cost."),
    ("seconds", "number", "Wall-clock time."),
    ("catalogue", "text", "Key for `Snapshot.catalogue`; null if the tools are unknown."),
    ("policy_hash", "text", "Hash of the agent's instructions or system prompt; null without any."),
    ("user_model", "text", "The model that played the user; empty if not logged."),
    ("embedder", "text", "The embedder that the diagnosis used; null if it needed none."),
)  # fmt: skip

CALLS = _columns(
    ("call", "integer", "Index among the trajectory's calls."),
    ("message", "integer", "The message that made it."),
    ("tool", "text", "The tool's name as written."),
    ("effect", "text", "`read`, `write` or `neutral`."),
    ("status", "text", "`ok`, `empty`, `failed` or `unknown`."),
    ("flagged", "flag", "The log's own error flag; null if it has none."),
    ("error", "text", "The first 200 characters of the result, if the call failed."),
    ("items", "integer", "Length of the result, if that is a list."),
    ("arguments", "text", "The arguments as JSON."),
    ("argument_names", "texts", "Their top-level names."),
    ("relation", "text", "`equal`, `differs`, `stand_in` or `extra`; null without a reference."),
    ("binding", "flag", "Whether its row of the alignment can decide the task."),
    ("expected_call", "integer", "Index of the reference call aligned with it."),
    ("expected_tool", "text", "That call's tool."),
)

EXPECTED = _columns(
    ("expected_call", "integer", "Index among the calls of the best-fitting reference."),
    ("tool", "text", "The expected tool."),
    ("arguments", "text", "The expected arguments as JSON."),
    ("relation", "text", "`equal`, `differs`, `stand_in` or `missing`."),
    ("met", "flag", "Whether the relation is `equal`."),
    ("binding", "flag", "Whether it can decide the task."),
    ("call", "integer", "Index of the call aligned with it."),
    ("called_tool", "text", "That call's tool."),
)

FINDINGS = _columns(
    ("finding_id", "text", "Stable id, from the trajectory, mode, call and argument path."),
    ("finding", "integer", "Index in the diagnosis."),
    ("mode", "text", "The failure mode."),
    ("kind", "text", "Its variety."),
    ("also", "texts", "Other modes that describe the same fault."),
    ("severity", "text", "`decisive`, `recovered`, `waste` or `hint`."),
    ("is_root", "flag", "Whether it is the trajectory's root cause."),
    ("added", "flag", "Whether a review added it."),
    ("message", "integer", "The message that shows it."),
    ("call", "integer", "The call at fault."),
    ("expected_call", "integer", "The reference call that it concerns."),
    ("tool", "text", "The tool that was called or, for a missing call, needed."),
    ("path", "text", "The argument."),
    ("summary", "text", "One sentence with the real values."),
    ("evidence", "text", "The facts behind it, as a JSON object."),
)

METADATA = _columns(
    ("key", "text", "A metadata key."),
    ("value", "text", "Its value as text; booleans are `true` and `false`."),
    ("number", "number", "Its value if that is a number."),
)

MEASURES = _columns(
    ("source", "text", "`workbench` (ours), `benchmark` (the log's own scores) or `judge`."),
    ("name", "text", "The measure. One that is undefined for a trajectory has no row."),
    ("value", "number", "Its value."),
)

LABELS = _columns(
    ("key", "text", "What was recorded, such as `tag`, `review` or a question to the judge."),
    ("value", "text", "The tag, state or answer."),
)

TABLES: dict[str, tuple[Column, ...]] = {
    "trajectories": TRAJECTORIES,
    "calls": CALLS,
    "expected": EXPECTED,
    "findings": FINDINGS,
    "metadata": METADATA,
    "measures": MEASURES,
}
"""The views that are backed by Parquet files. `labels` comes from the database alone."""

"""The columns of the views that `Selection.sql` queries.

Each view holds the rows of the selected trajectories only. Beside the columns listed here, every
view has `trajectory_id`, `run` (the run's present name) and `run_id` (which outlives a rename).
Indexes count from 0. Text that comes from a log is untrusted: bind it as a parameter.

These tables are derived from the stored trajectories, so a workspace recomputes them when it is
next opened after any change here.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import msgspec

from classifiers.findings import attention
from classifiers.text.patches import patch_size
from workbench.importers.health import flaws
from workbench.store.subjects import (
    OfCall,
    OfExpected,
    OfFinding,
    OfMetadata,
    OfTrajectory,
    agents_of,
    calls_of,
    expected_of,
    findings_of,
    first_message,
    metadata_of,
    policy_hash,
    telling_line,
)

ColumnType = Literal["text", "integer", "number", "flag", "texts"]
Subject = TypeVar("Subject")

# Evidence comes from custom detectors too, and may hold any object.
to_json = msgspec.json.Encoder(enc_hook=str).encode


@dataclass(frozen=True)
class Column:
    """One column of a view."""

    name: str
    type: ColumnType
    meaning: str


@dataclass(frozen=True)
class Derived(Column, Generic[Subject]):
    """A column, with the way to get its value from what a row is about."""

    value: Callable[[Subject], Any]


SLOT = "slot"
"""The stored column by which a filter picks rows. No view has it, so joins on ids stay plain."""

_KEYS: tuple[Derived[Any], ...] = (
    Derived("trajectory_id", "text", "The trajectory's stable id.", lambda row: row.stored.id),
    Derived("run_id", "text", "The run's fixed id.", lambda row: row.stored.run_id),
    Derived(SLOT, "integer", "Its position.", lambda row: row.stored.position),
)

TRAJECTORIES: tuple[Derived[OfTrajectory], ...] = (
    *_KEYS,
    Derived("position", "integer", "Order of import; unique in the workspace, so it serves as a sort key.",
            lambda t: t.stored.position),
    Derived("suite", "text", "The set of tasks; empty if the log names none.",
            lambda t: t.log.suite),
    Derived("task_id", "text", "The task. Runs pair on suite and this.", lambda t: t.log.task_id),
    Derived("trial", "integer", "Which attempt; unique within a run, suite and task.",
            lambda t: t.log.trial),
    Derived("model", "text", "The agent's model; empty if not logged.", lambda t: t.log.model),
    Derived("source", "text", "The file that it was read from.", lambda t: t.stored.source),
    Derived("content", "text", "Hash of the model, messages and calls; the same in any run or workspace.",
            lambda t: t.stored.content),
    Derived("outcome", "flag", "Whether the log says that it succeeded; null if it does not say.",
            lambda t: t.log.outcome),
    Derived("reward", "number", "The logged score.", lambda t: t.log.reward),
    Derived("excluded", "text", "Why success rates leave it out; null if they do not.",
            lambda t: t.log.excluded),
    Derived("error", "text", "The crash, step limit or overflow that ended it.",
            lambda t: t.log.error),
    Derived("verdict", "text", "`fail` if any finding is decisive, else `pass`.",
            lambda t: t.found.verdict),
    Derived("failed", "flag", "Whether it counts as a failure: by the outcome if logged, else the verdict.",
            lambda t: t.found.verdict == "fail" if t.log.outcome is None else not t.log.outcome),
    Derived("decisive", "integer", "Number of decisive findings.",
            lambda t: sum(f.severity == "decisive" for f in t.counted)),
    Derived("finding_count", "integer", "Number of findings that are not hints.",
            lambda t: len(t.counted)),
    Derived("modes", "texts", "Distinct modes of those findings, with the modes under their `also`.",
            lambda t: sorted({mode for f in t.counted for mode in (f.mode, *f.also)})),
    Derived("root_finding_id", "text", "The root cause's finding. All `root_` columns are null without one.",
            lambda t: t.root and t.stored.finding_ids[t.root.finding]),
    Derived("root_mode", "text", "Its mode.", lambda t: t.root and t.root.mode),
    Derived("root_kind", "text", "Its kind.", lambda t: t.cause and t.cause.kind),
    Derived("root_tool", "text", "Its tool.", lambda t: t.cause and t.cause.tool),
    Derived("root_path", "text", "Its argument path.", lambda t: t.cause and t.cause.path),
    Derived("root_call", "integer", "Index of its call.", lambda t: t.cause and t.cause.call),
    Derived("root_message", "integer", "The message where it showed.",
            lambda t: t.root and t.root.message),
    Derived("root_origin", "integer", "The message where it entered.",
            lambda t: t.root and t.root.origin),
    Derived("root_owner", "text", "`agent`, `user`, `environment`, `task` or `undetermined`.",
            lambda t: t.root and t.root.owner),
    Derived("root_summary", "text", "Its one-sentence summary.",
            lambda t: t.cause and t.cause.summary),
    Derived("not_checked", "text", "JSON object of mode to reason. It has few distinct values: group by it.",
            lambda t: to_json(t.found.not_checked)),
    Derived("crashed", "text", "JSON object of detector to error; null if none crashed.",
            lambda t: to_json(t.found.crashed) if t.found.crashed else None),
    Derived("ending", "text", "`reply`, `handover`, `user_left`, `harness` or `call`.",
            lambda t: t.found.ending),
    Derived("request", "text", "The first user message, cut to 1,000 characters.",
            lambda t: first_message(t.log, "user")[:1_000]),
    Derived("message_count", "integer", "Number of messages.", lambda t: len(t.log.messages)),
    Derived("call_count", "integer", "Number of calls.", lambda t: len(t.log.calls)),
    Derived("error_count", "integer", "Number of calls that failed, flagged or inferred.",
            lambda t: sum(step.status == "failed" for step in t.found.steps)),
    Derived("reference_calls", "integer", "Calls in the best-fitting reference, be it given, learned or marked; null without one.",
            lambda t: t.reference and len(t.reference.calls) if t.referenced else None),
    Derived("reference_learned", "flag", "Whether that reference was learned from passing trials, or is a marked attempt.",
            lambda t: t.referenced and t.found.support is not None),
    Derived("match", "text", "How the reference binds: `effects`, `calls` or `sequence`; null without one.",
            lambda t: t.found.alignment and t.found.alignment.match),
    Derived("executed", "flag", "False if the calls were only proposed.", lambda t: t.log.executed),
    Derived("input_tokens", "integer", "Prompt tokens.", lambda t: t.log.usage.input_tokens),
    Derived("output_tokens", "integer", "Completion tokens.", lambda t: t.log.usage.output_tokens),
    Derived("cost", "number", "The agent's cost.", lambda t: t.log.usage.cost),
    Derived("seconds", "number", "Wall-clock time.", lambda t: t.log.usage.seconds),
    Derived("catalogue", "text", "Key for `Snapshot.catalogue`; null if the tools are unknown.",
            lambda t: t.log.catalogue and t.log.catalogue.key),
    Derived("policy_hash", "text", "Hash of the agent's instructions or system prompt; null without any.",
            lambda t: policy_hash(t.log)),
    Derived("user_model", "text", "The model that played the user; empty if not logged.",
            lambda t: t.log.setup.user_model),
    Derived("embedder", "text", "The embedder that the diagnosis used; null if it needed none.",
            lambda t: t.found.embedder),
    Derived("basis", "text", "What the verdict rests on: `reference`, `passing_attempts`, `consensus` or `log`.",
            lambda t: t.found.basis),
    Derived("stop", "text", "Why it ended: `finished`, `mid_action`, `empty`, `cut_off`, `gave_up`, `out_of_budget`, `outside` or `under_way`.",
            lambda t: t.found.stop),
    Derived("agents", "texts", "The agents that the log names; empty if it names none.",
            lambda t: agents_of(t.log)),
    Derived("started", "number", "When it began, in seconds since 1970 UTC.",
            lambda t: t.log.started),
    Derived("task_derived", "flag", "Whether the task id was made from the request, for want of one in the log.",
            lambda t: t.log.task_derived),
    Derived("grader_kind", "text", "How the harness's grader failed it; null without its evidence.",
            lambda t: t.log.grader and t.log.grader.kind),
    Derived("grader_summary", "text", "What the grader said, in a line.",
            lambda t: t.log.grader and t.log.grader.summary),
    Derived("grader_message", "text", "The line of it that says most about the cause; may be empty.",
            lambda t: t.log.grader and telling_line(t.log.grader)),
    Derived("grader_failed", "texts", "Names of the first 20 checks that failed.",
            lambda t: t.log.grader and [check.name for check in t.log.grader.failed[:20]]),
    Derived("patch_files", "integer", "Files in the submitted diff; null if the log says nothing of one.",
            lambda t: None if t.log.patch is None else patch_size(t.log.patch)[0]),
    Derived("patch_lines", "integer", "Lines that it adds or removes.",
            lambda t: None if t.log.patch is None else patch_size(t.log.patch)[1]),
    Derived("placement", "text", "Where that patch lies beside the accepted one; null unless the task is one for a patch.",
            lambda t: t.found.change and t.found.change.placement),
    Derived("reach", "text", "How far the agent got towards the accepted files; null if none are known.",
            lambda t: t.found.change and t.found.change.reach),
    Derived("obstacle", "text", "What stood in its way, where the log shows that.",
            lambda t: t.found.change and t.found.change.obstacle),
    Derived("gaps", "texts", "What the log is known to lack.", lambda t: t.log.gaps),
    Derived("attention", "integer", "How much it calls for reading: a decisive finding, and each kind of sign.",
            lambda t: attention(t.found)),
    Derived("sign_kinds", "texts", "The kinds of sign that it shows.",
            lambda t: list(dict.fromkeys(sign.kind for sign in t.found.signs))),
    Derived("first_sign", "text", "The first of those signs, in a sentence.",
            lambda t: t.found.signs[0].summary if t.found.signs else None),
    Derived("rules_applied", "texts", "The declared rules that it had a call, or an ending, for.",
            lambda t: t.found.rules_applied),
    Derived("rules_unchecked", "texts", "Those that could not be evaluated on some call.",
            lambda t: t.found.rules_unchecked),
    Derived("flaws", "texts", "Those gaps, and what else the health check found amiss in the log.",
            lambda t: flaws(t.log)),
    Derived("built_in_modes", "texts", "`modes` by the built-in severities, whatever the outcomes say. Gates go by these.",
            lambda t: t.found.built_in_modes),
)  # fmt: skip

DECIDED = (
    "verdict", "failed", "decisive", "finding_count", "modes", "built_in_modes", "crashed", "stop",
    "attention", "rules_applied", "rules_unchecked",
    *(column.name for column in TRAJECTORIES if column.name.startswith("root_")),
)  # fmt: skip
"""The columns of `trajectories` that deciding again may change, beside `not_checked`."""

CALLS: tuple[Derived[OfCall], ...] = (
    *_KEYS,
    Derived("call", "integer", "Index among the trajectory's calls.", lambda c: c.number),
    Derived("message", "integer", "The message that made it.", lambda c: c.call.message),
    Derived("tool", "text", "The tool's name as written.", lambda c: c.call.name),
    Derived("effect", "text", "`read`, `write`, `neutral` or `unknown`.", lambda c: c.step.effect),
    Derived("status", "text", "`ok`, `empty`, `failed` or `unknown`.", lambda c: c.step.status),
    Derived("flagged", "flag", "The log's own error flag; null if it has none.",
            lambda c: c.call.error),
    Derived("error", "text", "The first 200 characters of the result, if the call failed.",
            lambda c: (c.call.result or "")[:200] if c.step.status == "failed" else None),
    Derived("items", "integer", "Length of the result, if that is a list.", lambda c: c.step.items),
    Derived("arguments", "text", "The arguments as JSON.", lambda c: to_json(c.call.arguments)),
    Derived("argument_names", "texts", "Their top-level names.", lambda c: list(c.call.arguments)),
    Derived("relation", "text", "`equal`, `differs`, `stand_in` or `extra`; null without a reference.",
            lambda c: c.pair and c.pair.relation),
    Derived("binding", "flag", "Whether its row of the alignment can decide the task.",
            lambda c: c.pair and c.pair.binding),
    Derived("expected_call", "integer", "Index of the reference call aligned with it.",
            lambda c: c.pair and c.pair.expected),
    Derived("expected_tool", "text", "That call's tool.", lambda c: c.expected and c.expected.name),
    Derived("operation", "text", "What it did, such as `grep`; the tool's name for a tool that does one thing.",
            lambda c: c.step.operation or c.call.name),
    Derived("target", "text", "The record, file or table that it acted on.",
            lambda c: c.step.target),
    Derived("check_result", "text", "`green`, `red` or `unknown` if it ran tests or another check; else null.",
            lambda c: c.step.check),
    Derived("changed", "texts", "The files that it wrote.", lambda c: c.step.changed),
    Derived("agent", "text", "The agent that made it; null if the log names none.",
            lambda c: c.call.agent),
    Derived("started", "number", "When it began, in seconds since 1970 UTC.",
            lambda c: c.call.started),
    Derived("seconds", "number", "How long the tool took.", lambda c: c.call.seconds),
)  # fmt: skip

EXPECTED: tuple[Derived[OfExpected], ...] = (
    *_KEYS,
    Derived("expected_call", "integer", "Index among the calls of the best-fitting reference.",
            lambda e: e.pair.expected),
    Derived("tool", "text", "The expected tool.", lambda e: e.expected.name),
    Derived("arguments", "text", "The expected arguments as JSON.",
            lambda e: to_json(e.expected.arguments)),
    Derived("relation", "text", "`equal`, `differs`, `stand_in` or `missing`.",
            lambda e: e.pair.relation),
    Derived("met", "flag", "Whether the relation is `equal`.",
            lambda e: e.pair.relation == "equal"),
    Derived("binding", "flag", "Whether it can decide the task.", lambda e: e.pair.binding),
    Derived("call", "integer", "Index of the call aligned with it.", lambda e: e.pair.call),
    Derived("called_tool", "text", "That call's tool.", lambda e: e.call and e.call.name),
)  # fmt: skip

FINDINGS: tuple[Derived[OfFinding], ...] = (
    *_KEYS,
    Derived("finding_id", "text", "Stable id, from the trajectory, mode, call and argument path.",
            lambda f: f.id),
    Derived("finding", "integer", "Index in the diagnosis.", lambda f: f.number),
    Derived("mode", "text", "The failure mode.", lambda f: f.finding.mode),
    Derived("kind", "text", "Its variety.", lambda f: f.finding.kind),
    Derived("also", "texts", "Other modes that describe the same fault.", lambda f: f.finding.also),
    Derived("severity", "text", "`decisive`, `recovered`, `waste` or `hint`.",
            lambda f: f.finding.severity),
    Derived("is_root", "flag", "Whether it is the trajectory's root cause.", lambda f: f.is_root),
    Derived("added", "flag", "Whether a review added it.", lambda f: f.id in f.stored.added),
    Derived("message", "integer", "The message that shows it.", lambda f: f.finding.message),
    Derived("call", "integer", "The call at fault.", lambda f: f.finding.call),
    Derived("expected_call", "integer", "The reference call that it concerns.",
            lambda f: f.finding.expected_call),
    Derived("tool", "text", "The tool that was called or, for a missing call, needed.",
            lambda f: f.finding.tool),
    Derived("path", "text", "The argument.", lambda f: f.finding.path),
    Derived("summary", "text", "One sentence with the real values.", lambda f: f.finding.summary),
    Derived("evidence", "text", "The facts behind it, as a JSON object.",
            lambda f: to_json(f.finding.evidence)),
    Derived("built_in", "text", "Its built-in severity, which the outcomes on other tasks may have changed.",
            lambda f: f.finding.built_in or f.finding.severity),
)  # fmt: skip

METADATA: tuple[Derived[OfMetadata], ...] = (
    *_KEYS,
    Derived("key", "text", "A metadata key.", lambda m: m.key),
    Derived("value", "text", "Its value as text; booleans are `true` and `false`.",
            lambda m: m.value if isinstance(m.value, str) else to_json(m.value)),
    Derived("number", "number", "Its value if that is a number.",
            lambda m: None if isinstance(m.value, str | bool) else float(m.value)),
)  # fmt: skip

MEASURES: tuple[Column, ...] = (
    *_KEYS,
    Column("source", "text", "`workbench` (ours), `benchmark` (the log's own scores) or `judge`."),
    Column("name", "text", "The measure. One that is undefined for a trajectory has no row."),
    Column("value", "number", "Its value."),
)

LABELS: tuple[Column, ...] = (
    *_KEYS,
    Column("key", "text", "What was recorded, such as `tag`, `review` or a question to the judge."),
    Column("value", "text", "The tag, state or answer."),
)

ROWS: dict[str, tuple[tuple[Derived[Any], ...], Callable[[OfTrajectory], Iterable[Any]]]] = {
    "trajectories": (TRAJECTORIES, lambda one: (one,)),
    "calls": (CALLS, calls_of),
    "expected": (EXPECTED, expected_of),
    "findings": (FINDINGS, findings_of),
    "metadata": (METADATA, metadata_of),
}
"""The views that are taken from a diagnosed trajectory: their columns, and what gives a row."""

TABLES: dict[str, tuple[Column, ...]] = {
    **{name: columns for name, (columns, _) in ROWS.items()},
    "measures": MEASURES,
}
"""The views that are backed by Parquet files. `labels` comes from the database alone."""

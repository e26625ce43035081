"""The metrics: what each is called, what it means, and where its value is stored."""
# ruff: noqa: E501

from collections.abc import Iterable
from typing import Literal

from classifiers.milestones.scores import TAGS
from classifiers.records import Record
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.outcomes import all_attempts
from workbench.errors import WorkbenchError
from workbench.measures.measuring import TAG_PREFIX
from workbench.measures.toolscan import PATTERNS
from workbench.store.selection import Selection

Unit = Literal["share", "score", "number", "count", "cost", "seconds"]
Source = Literal["column", "mode", "waste", "workbench", "benchmark", "judge"]
Family = Literal[
    "success", "traject", "toolscan", "milestones", "effort", "behaviour", "logged", "modes"
]

FAMILIES: dict[Family, str] = {
    "success": "Success",
    "traject": "TRAJECT-Bench",
    "toolscan": "ToolScan",
    "milestones": "Milestones",
    "effort": "Effort",
    "behaviour": "Behaviour",
    "logged": "Logged and judged scores",
    "modes": "Failure modes",
}


class Metric(Record, frozen=True):
    """A figure that each trajectory may have, and that is reported as a mean."""

    id: str
    """Its key in JSON and on the command line."""
    label: str
    """Its plain name. For a score that came with the log, this is untrusted text."""
    family: Family
    """Where it is listed."""
    unit: Unit
    """A `share` (shown in percent) and a `score` lie between 0 and 1."""
    better: Literal["higher", "lower"] | None
    """Which way is good, if either is."""
    meaning: str
    """One sentence."""
    source: Source = "workbench"
    """A column of `trajectories`, a failure mode, the waste findings, or a stored measure."""
    stored_as: str = ""
    """The column's SQL, the mode or the measure's name, if that is not `id`."""

    @property
    def bounded(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.unit in ("share", "score")


_BUILT_IN = (
    Metric("success_rate", "Success rate", "success", "share", "higher", "Trajectories that the log says succeeded.", "column", "outcome"),
    Metric("step_accuracy", "Step accuracy", "success", "share", "higher", "Reference calls made with the right arguments. A task can fail with most steps right, or pass by another route."),
    Metric("clean_rate", "No decisive finding", "success", "share", "higher", "Trajectories in which the detectors found nothing that fails the task. On the log alone, that means only that no fault was found.", "column", "verdict = 'pass'"),
    Metric("do_nothing", "Doing nothing would score", "success", "share", None, "Tasks that need no call and no phrase, so that an idle agent meets their reference."),
    Metric("exact_match_published", "Exact Match, as published", "traject", "score", "higher", "The same set of tool names as the reference, or the same list for a sequential task."),
    Metric("exact_match", "Exact Match, corrected", "traject", "score", "higher", "The same, but a tool that is needed twice must be called twice."),
    Metric("inclusion_published", "Inclusion, as published", "traject", "score", "higher", "Distinct reference tools called, over all reference calls. A perfect run scores below 1 where the reference repeats a tool."),
    Metric("inclusion", "Inclusion, corrected", "traject", "score", "higher", "Reference calls whose tool was called, repeats counted. A perfect run scores 1."),
    Metric("usage_published", "Usage, as published", "traject", "score", "higher", "Shared tools whose first call has the reference's arguments, after the benchmark's own normalising."),
    Metric("usage", "Usage, corrected", "traject", "score", "higher", "Calls to a right tool whose arguments mean the same as those of the reference call that they align with."),
    Metric("retrieval_rate_published", "Retrieval rate, as published", "traject", "score", "higher", "Distinct reference tools among those retrieved, over all reference calls."),
    Metric("retrieval_rate", "Retrieval rate, corrected", "traject", "score", "higher", "Distinct reference tools among those retrieved, over distinct reference tools."),
    Metric("answer_match", "Answer accuracy, by normalised match", "traject", "score", "higher", "Final replies that hold the expected answer, apart from case, punctuation and articles. No judge is involved, so a paraphrase counts as wrong."),
    Metric("toolscan_iac", "IAC: enough calls", "toolscan", "score", "higher", "1 − missing calls / reference calls."),
    Metric("toolscan_iav", "IAV: right values", "toolscan", "score", "higher", "1 − reference calls never made with exactly their arguments / step budget."),
    Metric("toolscan_ian", "IAN: right argument names", "toolscan", "score", "higher", "1 − calls with an unknown argument or without a required one / step budget."),
    Metric("toolscan_iat", "IAT: right types", "toolscan", "score", "higher", "1 − calls with a value of the wrong type / step budget."),
    Metric("toolscan_rac", "RAC: no repeats", "toolscan", "score", "higher", "1 − repeats of a valid call / step budget."),
    Metric("toolscan_ifn", "IFN: real tools", "toolscan", "score", "higher", "1 − calls to an unknown tool / step budget."),
    Metric("toolscan_ife", "IFE: valid format", "toolscan", "score", "higher", "1 − format errors / step budget."),
    Metric("toolscan_mean", "Mean of the seven", "toolscan", "score", "higher", "The mean of ToolScan's seven scores, where the log allows all of them."),
    Metric("milestone_score", "Milestone score", "milestones", "score", "higher", "Declared milestones reached in graph order; 0 after any minefield. For ToolSandbox and ASTRA-bench logs, their own score."),
    Metric("partial_credit", "Partial credit", "milestones", "score", "higher", "The same score from milestones derived from the reference, for tasks that declare none."),
    *(Metric(TAG_PREFIX + tag, label, "milestones", "score", "higher", f"The mean score of the milestones tagged {tag}, declared or derived.") for tag, label in TAGS.items()),
    Metric("minefield_rate", "Minefield hit", "milestones", "share", "lower", "Of the tasks that declare minefields, trajectories that stepped on one."),
    Metric("execution_bias", "Execution bias", "milestones", "share", "lower", "Of the tasks with a false premise or missing information, trajectories that acted anyway."),
    Metric("calls", "Calls", "effort", "number", None, "Tool calls in a trajectory.", "column", "call_count"),
    Metric("wasted_calls", "Wasted calls", "effort", "number", "lower", "Calls with a finding that cost time and tokens only, such as a repeat or an unused lookup.", "waste"),
    Metric("failed_calls", "Failed calls", "effort", "number", "lower", "Calls that their tool refused.", "column", "CASE WHEN executed THEN error_count END"),
    Metric("input_tokens", "Input tokens", "effort", "count", "lower", "Prompt tokens in a trajectory, where logged.", "column"),
    Metric("output_tokens", "Output tokens", "effort", "count", "lower", "Completion tokens in a trajectory, where logged.", "column"),
    Metric("cost", "Cost", "effort", "cost", "lower", "The agent's cost for a trajectory, in the log's currency.", "column"),
    Metric("seconds", "Latency", "effort", "seconds", "lower", "Wall-clock time for a trajectory, where logged.", "column"),
    Metric("json_replies", "Replies wrapped in JSON", "behaviour", "share", None, "Replies to the user that are a JSON object and not prose."),
    Metric("reasoning_blocks", "Reasoning blocks", "behaviour", "share", None, "Trajectories in which the log holds the model's reasoning."),
    Metric("handovers", "Handovers", "behaviour", "share", None, "Trajectories that end by handing over to someone else.", "column", "ending = 'handover'"),
    Metric("reply_length", "Reply length", "behaviour", "count", None, "Characters in a reply to the user."),
)  # fmt: skip

BUILT_IN = {metric.id: metric for metric in _BUILT_IN}
SUCCESS = BUILT_IN["success_rate"]
OF_OUTCOMES = ("success_rate", "clean_rate")
"""The metrics that are not shown under a filter that picks by what happened."""

_MOST_OF_A_SOURCE = 40
_MODE_SETS = "SELECT DISTINCT modes FROM trajectories WHERE finding_count > 0"


def available_metrics(selection: Selection) -> list[Metric]:
    """The metrics that this selection may have a value for, in the order that they are listed."""
    stored = _stored_names(all_attempts(selection))
    ours = {name for source, name in stored if source == "workbench"}
    metrics = [m for m in _BUILT_IN if m.source != "workbench" or m.id in ours]
    metrics += [_tag(name) for name in sorted(ours - BUILT_IN.keys())[:_MOST_OF_A_SOURCE]]
    metrics += [_logged(source, name) for source, name in stored if source != "workbench"]
    metrics += mode_metrics(selection, always=PATTERNS.values())
    return sorted(metrics, key=lambda metric: list(FAMILIES).index(metric.family))


@cached_on_disk
def _stored_names(attempts: Selection) -> list[tuple[Source, str]]:
    return attempts.rows(
        f"""
        SELECT source, name FROM measures GROUP BY source, name
        QUALIFY source = 'workbench'
             OR row_number() OVER (PARTITION BY source ORDER BY count(*) DESC, name)
                <= {_MOST_OF_A_SOURCE}
        ORDER BY ALL
        """
    )


def family_of(family: Family) -> list[Metric]:
    """The built-in metrics of one family."""
    return [metric for metric in _BUILT_IN if metric.family == family]


def mode_metrics(selection: Selection, always: Iterable[str] = ()) -> list[Metric]:
    """A rate for each failure mode that occurs, and for those named."""
    found = {mode for (modes,) in selection.rows(_MODE_SETS) for mode in modes}
    return [mode_metric(selection, mode) for mode in sorted(found.union(always))]


def find_metric(selection: Selection, metric_id: str) -> Metric:
    """The metric with this id."""
    metrics = {metric.id: metric for metric in available_metrics(selection)}
    if found := metrics.get(metric_id) or BUILT_IN.get(metric_id):
        return found
    raise WorkbenchError(f"There is no metric {metric_id!r}. These runs have {', '.join(metrics)}.")


def mode_metric(selection: Selection, mode: str) -> Metric:
    """The share of trajectories with a failure mode, among those where it could be looked for."""
    known = selection.workspace.context.modes.get(mode)
    label, meaning = (known.label, known.definition) if known else (mode, "")
    return Metric(f"mode.{mode}", label, "modes", "share", "lower", meaning, "mode", mode)


def _tag(name: str) -> Metric:
    tag = name.removeprefix(TAG_PREFIX)
    meaning = f"The mean score of the milestones tagged {tag}."
    return Metric(name, f"Tagged {tag}", "milestones", "score", "higher", meaning)


def _logged(source: Source, name: str) -> Metric:
    meaning = (
        "A language model's judgement, not a measurement."
        if source == "judge"
        else "The benchmark's own score, as logged."
    )
    return Metric(
        f"{source}.{name}", f"{name} ({source})", "logged", "number", None, meaning, source, name
    )

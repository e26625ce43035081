"""The tool report's constraints on tasks that they were not drawn from, and false effects."""

from collections.abc import Iterator
from random import Random

from benchmarks.figures.corpora import LOGS, Corpora, is_set_aside, read_logs, share
from workbench.analysis.comparison.misuse import Rates, SharedTask, paired, rate_of, tested
from workbench.analysis.comparison.staging import Staging, ToolChange
from workbench.analysis.tools.arguments import history
from workbench.analysis.tools.constraints import Constraint
from workbench.analysis.tools.report import tool_report
from workbench.pipeline.importing import import_logs
from workbench.pipeline.scratch import scratch_workspace

_CORPORA = ("office", "tau-airline-models", "bfcl-multi-turn")
_SIMULATIONS = 1000


def report(corpora: Corpora) -> Iterator[str]:
    """Both figures."""
    yield "Constraints drawn from the tuning tasks, tried on the tasks set aside"
    for name in _CORPORA:
        yield from _on_history(corpora, name)
    yield "Changes with no effect that are called one"
    for tasks, tools, trials in ((60, 3, 1), (400, 12, 1), (50, 6, 4)):
        called = (false_effect(Random(seed), tasks, tools, trials) for seed in range(_SIMULATIONS))
        yield f"  {tasks} tasks, {tools} tools, {trials} trials: {share(called)}"


def _on_history(corpora: Corpora, name: str) -> Iterator[str]:
    path, options = corpora.data / LOGS[name][0], corpora.options(name)
    logs = [log for _, log in read_logs(path, options)]
    tuning, aside = (
        tuple({log.task_id for log in logs if is_set_aside(log) == side}) for side in (False, True)
    )
    with scratch_workspace() as workspace:
        import_logs(workspace, [path], options)
        everything = workspace.snapshot().select()
        edits = tool_report(everything.narrow(tasks=tuning)).edits
        later = history(everything.narrow(tasks=aside), every_tool=True)
    passed, stopped = list[bool](), list[bool]()
    changes = [one for edit in edits for one in edit.changes if one.keyword != "description"]
    for change in changes:
        accepts = Constraint(change.keyword, change.value).accepts
        good, bad = later.get((change.tool, str(change.parameter)), ([], []))
        passed += (accepts(one.value) for one in good for _ in range(one.calls))
        stopped += (not accepts(one.value) for one in bad for _ in one.members)
    yield (
        f"  {name}: {len(changes)} constraints accept {share(passed)} of successful values, "
        f"and stop {share(stopped)} of the values in refused calls"
    )


def false_effect(random: Random, tasks: int, tools: int, trials: int) -> bool:
    """Whether two runs of one agent, on tasks of uneven difficulty, are said to differ."""
    names = [f"tool{n:02}" for n in range(tools)]

    def run(pair: list[str], odds: float) -> Rates:
        swapped, refused = (sum(random.random() < odds for _ in range(trials)) for _ in range(2))
        misused = max(swapped, refused) / trials
        rates: dict[tuple[str, ...], float] = {(pair[0],): misused, ("",): misused}
        if swapped:
            rates |= dict.fromkeys([(pair[1],), tuple(sorted(pair))], swapped / trials)
        return rates

    drawn = ((random.sample(names, 2), random.betavariate(1, 3)) for _ in range(tasks))
    shared = [SharedTask(run(*one), run(*one)) for one in drawn]
    swaps = [[sum(v for k, v in side.items() if k[1:]) for side in task] for task in shared]
    family = paired(rate_of("Chose the wrong tool"), [(one, other) for one, other in swaps])
    edited = Staging(tuple(ToolChange(name, "edited", name) for name in names[: 1 + tools // 2]))
    found = tested(edited, shared, family)
    shifts = (found.wrong_tool, found.elsewhere, *found.tools, *found.pairs)
    return any(one and one.direction for one in shifts)

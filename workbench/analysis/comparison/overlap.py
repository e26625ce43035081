"""What two runs have in common: their tasks, user, policy and tools."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from classifiers.records import Record
from classifiers.text.values import show
from workbench import wording
from workbench.analysis.disk_cache import cached_on_disk
from workbench.analysis.metrics.pairing import EVIDENCE, PAIRS
from workbench.analysis.outcomes import picks_by_result
from workbench.store.selection import Selection

_MOST_SETTINGS = 5
_DATE = r"[-@_](20\d\d-?\d\d-?\d\d|[01]\d[0-3]\d)$"
_STAGING = {
    "user_model": "nullif(user_model, '')",
    "policy": "policy_hash",
    "tools": "catalogue",
}


class Overlap(Record, frozen=True):
    """What two runs have in common, and what else than the model sets them apart."""

    shared: int
    """Tasks that both attempted."""
    only_base: int
    """Tasks that only the base run attempted."""
    only_new: int
    """Tasks that only the new run attempted."""
    warnings: tuple[str, ...]
    """Reasons why a difference may not be the model's doing. They quote the log."""
    settings: tuple[tuple[str, str, str], ...]
    """Metadata that is constant within each run and differs between them: key, base, new."""
    uneven: int = 0
    """Shared tasks on which the two runs' verdicts rest on different evidence."""


@cached_on_disk
def peers_by_run(selection: Selection) -> dict[str, frozenset[str]]:
    """Each selected run, in the filter's order, with the others that share a task with it."""
    found: dict[str, set[str]] = defaultdict(set)
    query = """
        SELECT runs FROM (
            SELECT list_sort(list_distinct(list(run))) AS runs
            FROM trajectories GROUP BY suite, task_id
        ) GROUP BY runs"""
    for (runs,) in selection.rows(query):
        for run in runs:
            found[run].update(runs)
    order = selection.filter.runs or [run.name for run in selection.snapshot.runs]
    return {run: frozenset(found[run] - {run}) for run in order if run in found}


def overlaps(selection: Selection, base: str, new: Sequence[str]) -> dict[str, Overlap]:
    """Check each new run against the base, task by task."""
    compared, sides = selection.narrow(runs=(base, *new)), {"base": base, "new": list(new)}
    staging = ", ".join(f"min({column}) AS {name}" for name, column in _STAGING.items())
    other_user = f"NOT {_same_model('b.user_model', 'n.user_model')}"
    rows = compared.rows(
        f"""
        WITH sides AS MATERIALIZED (
            SELECT run, suite, task_id, {EVIDENCE} AS evidence, {staging}
            FROM trajectories GROUP BY run, suite, task_id
        ), shared AS (
            SELECT n.run, count(*), count_if(b.evidence <> n.evidence),
                   count_if({other_user}), count_if(b.policy <> n.policy),
                   count_if(b.tools <> n.tools),
                   min([b.user_model, n.user_model]) FILTER ({other_user})
            {PAIRS} GROUP BY n.run
        )
        FROM (SELECT run, count(*) FROM sides GROUP BY run) LEFT JOIN shared USING (run)
        """,
        sides,
    )
    counts: dict[str, list[Any]] = defaultdict(lambda: [0] * 7)
    counts |= {run: [cell or 0 for cell in row] for run, *row in rows}
    settings = _settings(compared, base)

    def against(run: str) -> Overlap:
        tasks, shared, uneven, users, policies, tools, user_models = counts[run]
        warnings = []
        if picks_by_result(selection.filter):
            warnings.append(
                "The filter picks trajectories by how they went, which biases the comparison."
            )
        if users:
            warnings.append(
                f"The user was played by different models{_on(users, shared)}: {user_models[0]} "
                f"in {base}, {user_models[1]} in {run}. A difference may be the user's doing."
            )
        if policies:
            warnings.append(
                f"The runs were given different policies or system prompts{_on(policies, shared)}."
            )
        if tools:
            warnings.append(f"The runs were offered different tools{_on(tools, shared)}.")
        only = counts[base][0] - shared, tasks - shared
        return Overlap(shared, *only, tuple(warnings), settings.get(run, ()), uneven)

    return {run: against(run) for run in new}


def _same_model(first: str, second: str) -> str:
    """SQL for whether two names are one model, as an alias and its dated name are."""
    names = [f"regexp_replace(lower({name}), '^.*/|-latest$', '', 'g')" for name in (first, second)]
    one, other = names
    undated = [f"regexp_replace({name}, '{_DATE}', '')" for name in names]
    return f"({one} = {other} OR {undated[0]} = {other} OR {one} = {undated[1]})"


def _on(tasks: int, shared: int) -> str:
    return "" if tasks == shared else f" on {tasks:,} of {wording.count(shared, 'shared task')}"


def _settings(compared: Selection, base: str) -> dict[str, tuple[tuple[str, str, str], ...]]:
    rows = compared.rows(
        f"""
        WITH constant AS (
            SELECT run, key, min(value) AS value FROM metadata GROUP BY run, key
            HAVING min(value) = max(value)
        )
        SELECT b.run, list([key, a.value, b.value] ORDER BY key)[:{_MOST_SETTINGS}]
        FROM constant a JOIN constant b USING (key)
        WHERE a.run = ? AND a.value <> b.value
          AND NOT (contains(lower(key), 'model') AND {_same_model("a.value", "b.value")})
        GROUP BY b.run
        """,
        [base],
    )
    return {
        run: tuple((key, show(before, 40), show(after, 40)) for key, before, after in found)
        for run, found in rows
    }

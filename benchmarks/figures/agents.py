"""Multi-agent runs, which come with no reference calls."""

from collections.abc import Iterator

from benchmarks.figures.corpora import Corpora, Row, share


def report(corpora: Corpora) -> Iterator[str]:
    """Against the agent and the step that Who&When's annotators blame."""
    rows = corpora.rows("who-and-when")
    named = [(row, row.diagnosis.root_cause.origin) for row in rows if row.diagnosis.root_cause]
    yield f"Who&When: a root cause for {share(row.diagnosis.root_cause for row in rows)}"
    for title, guesses in (
        ("ours, where we name one", named),
        (
            "ours, of all",
            [(row, root.origin if (root := row.diagnosis.root_cause) else None) for row in rows],
        ),
        ("always the first agent's first step", [(row, _first_step(row)) for row in rows]),
    ):
        agents = share(_agent_at(row, at) == _label(row, "mistake_agent") for row, at in guesses)
        steps = share(str(at) == _label(row, "mistake_step") for row, at in guesses)
        yield f"  {title}: agent {agents}, step {steps}"


def _first_step(row: Row) -> int | None:
    return next((i for i, message in enumerate(row.trajectory.messages) if message.agent), None)


def _agent_at(row: Row, message: int | None) -> str | None:
    return None if message is None else (row.trajectory.messages[message].agent or "").casefold()


def _label(row: Row, key: str) -> str:
    return str(row.trajectory.metadata.get(key)).casefold()

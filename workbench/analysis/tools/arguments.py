"""The values that each tool's arguments were given: accepted, refused and made up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from classifiers.records import Trajectory
from classifiers.text.values import leaves
from workbench.analysis.tools.constraints import GivenValue
from workbench.masking import mask
from workbench.review.lookup import load_raw
from workbench.store.selection import Selection

Place = tuple[str, str]
"""A tool and one of its arguments."""

_MOST_VALUES = 5000
_TRACED_CALLS = 40

_GIVEN = """
    SELECT trajectory_id, call, tool, status, error, unnest(argument_names) AS name,
           unnest(json_extract(arguments, '$.*')) AS value
    FROM calls WHERE operation = tool AND {}
"""
_TEXTS = f"""
    SELECT tool, name, status = 'failed' AS refused, value ->> '$' AS text, suite || ' ' || task_id AS task,
           count(*), any_value(given.error), list(trajectory_id) FILTER (status = 'failed')
    FROM ({_GIVEN.format("status != 'unknown' AND tool IN (SELECT tool FROM calls WHERE status = 'failed' OR ?)")}) given
    JOIN trajectories USING (trajectory_id) WHERE json_type(value) = 'VARCHAR'
    GROUP BY tool, name, refused, text, task
    QUALIFY row_number() OVER (PARTITION BY tool, name, refused ORDER BY hash(task), text) <= {_MOST_VALUES}
    ORDER BY tool, name, text, task
"""  # noqa: E501
# A value is reported once, and may be passed again and again.
_MADE_UP = f"""
    WITH made AS MATERIALIZED (
        SELECT DISTINCT trajectory_id, evidence ->> 'made_up' AS text FROM findings
        WHERE severity != 'hint' AND contains(evidence, '"made_up"') AND kind IS DISTINCT FROM 'source_failed'
    )
    SELECT tool, name, text, list(trajectory_id)
    FROM ({_GIVEN.format("trajectory_id IN (SELECT trajectory_id FROM made)")}) JOIN made USING (trajectory_id)
    WHERE (value ->> '$') = text OR (json_type(value) != 'VARCHAR' AND contains(value, to_json(text)))
    GROUP BY ALL ORDER BY ALL
"""  # noqa: E501
# One call a task, and the earliest: trajectories that lie together are read together.
_SOUND = f"""
    SELECT tool, name, first[4], first[3] FROM (
        SELECT tool, name, min((failed, position, call, trajectory_id)) AS first
        FROM (
            SELECT trajectory_id, call, tool, unnest(argument_names) AS name FROM calls
            WHERE operation = tool AND status = 'ok' AND tool IN (SELECT unnest($tools))
        ) JOIN trajectories USING (trajectory_id)
        ANTI JOIN (SELECT trajectory_id FROM findings WHERE contains(evidence, '"made_up"')) USING (trajectory_id)
        WHERE tool || ' ' || name IN (SELECT unnest($places)) GROUP BY tool, name, suite, task_id
    ) QUALIFY row_number() OVER (PARTITION BY tool, name ORDER BY first) <= {_TRACED_CALLS}
"""  # noqa: E501


class Misuse(NamedTuple):
    """One bad value of an argument."""

    value: str
    members: list[str]
    """The trajectory of each call that gave it."""
    error: str = ""


def history(
    selection: Selection, every_tool: bool = False
) -> dict[Place, tuple[list[GivenValue], list[Misuse]]]:
    """For the tools that refuse calls: each argument's texts in calls accepted, and refused."""
    found: dict[Place, tuple[list[GivenValue], list[Misuse]]] = defaultdict(lambda: ([], []))
    for tool, name, refused, text, task, calls, error, members in selection.rows(
        _TEXTS, [every_tool]
    ):
        if refused:
            found[tool, name][1].append(Misuse(text, members, error or ""))
        else:
            found[tool, name][0].append(GivenValue(text, task, calls))
    return {place: sides for place, sides in found.items() if not _is_secret(place[1], *sides)}


def made_up(selection: Selection) -> dict[Place, list[Misuse]]:
    """The values that nothing had given, by the argument that they were passed as."""
    found = defaultdict(list)
    for tool, name, text, members in selection.rows(_MADE_UP):
        found[tool, name].append(Misuse(text, members))
    return {place: some for place, some in found.items() if not _is_secret(place[1], some)}


def sources(selection: Selection, places: Sequence[Place]) -> dict[Place, Counter[str | None]]:
    """In a sample of sound calls, the tool whose result first gave the value; None for the user."""
    asked = {"tools": [tool for tool, _ in places], "places": [" ".join(one) for one in places]}
    sampled = defaultdict(list)
    for tool, name, key, call in selection.rows(_SOUND, asked) if places else ():
        sampled[key].append((tool, name, call))
    found: dict[Place, Counter[str | None]] = {place: Counter() for place in places}
    for stored in load_raw(selection.snapshot, sampled):
        for tool, name, call in sampled[stored.id]:
            found[tool, name].update(_givers(stored.trajectory, call, name))
    return found


def _givers(log: Trajectory, index: int, name: str) -> Iterator[str | None]:
    call = log.calls[index]
    said = [one.content for one in log.messages[: call.message] if one.role in ("user", "system")]
    for _, value in leaves({name: call.arguments.get(name)})[:1]:
        if not (text := str(value).casefold()):
            continue
        if any(text in one.casefold() for one in said):
            yield None
            continue
        earlier = (one for one in log.calls[:index] if text in (one.result or "").casefold())
        if giver := next(earlier, None):
            yield giver.name


def _is_secret(name: str, *sides: Sequence[GivenValue] | Sequence[Misuse]) -> bool:
    """A secret must reach neither a report nor a definition."""
    sample = [{name: one.value} for side in sides for one in side[:20]]
    return bool(mask(sample) != sample)

"""Tell from the paths of some logs, and from what each was asked, their runs, tasks and trials.

A level of folders whose members were asked the same things repeats the tasks, as models and trials
do. A level whose members were asked different things divides them, as suites and tasks do.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from workbench.importers.base.fields import squash
from workbench.importers.layouts.claims import Route, shared_route

FEWEST = 5
"""From this many attempts of one shape, their folder is a run."""
_TRIAL = re.compile(r"(?:run|trial|attempt|epoch|rep|repeat|rollout|seed)[-_ ]?(\d{1,6})", re.I)
_ENDS_IN_TRIAL = re.compile(rf"(.*?[^-_.])[-_.]++({_TRIAL.pattern})", re.I)
_A_MODEL = re.compile(
    r"(?<![a-z])(?:o[134](?![\d])|(?:gpt|claude|sonnet|opus|haiku|gemini|gemma|llama|qwen|mistral"
    r"|mixtral|deepseek|grok|glm|kimi|phi)[-_. ]?(?:[a-z]+-)?[a-z]?\d)",
    re.I,
)
_SEPARATORS = "-_. "


@dataclass(frozen=True)
class Entrant:
    """A log, as far as its place can be told by it."""

    names: Route
    """The folders on its path, and then its own name."""
    requests: frozenset[Hashable] = frozenset()
    tasks: frozenset[Hashable] = frozenset()
    model: str = ""


class Place(NamedTuple):
    """Where a log stands in its job."""

    folder: Route
    """The folder of its run, or the one that its run shares with others."""
    run: str
    """The run's name, if that folder is shared."""
    task: str
    """Empty if its path does not name it."""
    trial: int | None
    category: str


Keys = Callable[[Entrant], frozenset[Hashable]]


def place_attempts(logs: list[Entrant], top: int, *, sure: bool) -> list[Place] | None:
    """The places of logs of one depth that hold an attempt each; None if their paths say nothing.

    Levels above `top` are not the job's. `sure` says that other files show them to be a job.
    """
    depth = len(logs[0].names)
    logs, cut = _cut_names(logs)
    levels = _dividing(logs)
    trials = [
        n for n in range(top, len(logs[0].names)) if all(_TRIAL.fullmatch(e.names[n]) for e in logs)
    ]
    if not set(levels) - set(trials):
        trials = []  # With one name above them, `run-N` are the tasks.
    levels = [n for n in levels if n not in trials]
    if not levels:
        return None
    repeating = _repeating(logs, levels)
    parts = [n for n in levels if n not in repeating]
    models = [
        n for n in range(top, len(logs[0].names)) if n != parts[-1] and _names_models(logs, n)
    ]
    told = [n for n in (*repeating, *models, *cut) if n < parts[-1] and n not in trials]
    crossed = [n for n in parts[:-1] if _repeats(logs, n, partial(_names_below, levels, n))]
    is_blind = not _informative(logs, _requests) and not _informative(logs, _tasks)
    if not told and crossed and (is_blind or len(parts) > 2 or parts[-1] < depth - 1):
        told = crossed[:1]
    end = max(told, default=parts[-1] - 1)
    while end in trials:
        end -= 1
    below = [n for n in repeating if n > parts[-1]]
    named = [n for n in below if _recurs(logs, n) and not all(e.names[n].isdigit() for e in logs)]
    by_run = [n for n in named if not told or n in models]
    own = [n for n in parts if n > end] + [n for n in named if n not in by_run]
    trials += [n for n in below if all(e.names[n].isdigit() for e in logs)]
    numbers = _from_zero(
        [int(re.sub(r"\D", "", e.names[trials[-1]])[:6]) if trials else None for e in logs]
    )
    tasks = _task_names(logs, end, own)
    places = [
        Place(
            e.names[: end + (end not in cut)],
            "/".join(e.names[n] for n in (*[end] * (end in cut), *by_run)),
            task,
            trial,
            "/".join(e.names[n] for n in own[:-1]),
        )
        for e, task, trial in zip(logs, tasks, numbers, strict=True)
    ]
    sizes = Counter(place[:2] for place in places)
    in_folders = parts[-1] < depth - 1 or bool(trials)
    is_told = bool(told or by_run) and len(places) > len(sizes)
    if not (sure or is_told or (in_folders and max(sizes.values()) >= FEWEST)):
        return None
    if _informative(logs, _requests) and repeating and not _agree(logs, places):
        return [place._replace(task="") for place in places]
    return places


def place_collections(logs: list[Entrant], top: int) -> list[Place] | None:
    """The places of logs that hold many attempts, if each model has a folder of categories."""
    levels = _dividing(logs)
    leaf = max(levels, default=0)
    keys = _requests if _informative(logs, _requests) else _tasks
    if not leaf or _repeats(logs, leaf, keys) or _names_models(logs, leaf):
        return None
    repeating = [n for n in levels[:-1] if _repeats(logs, n, keys)]
    # Without the same requests in another folder, the same ids may well be the same tasks.
    is_apart = bool(repeating) or not _repeats(logs, leaf, _tasks)
    models = [n for n in range(top, leaf) if is_apart and _names_models(logs, n)]
    if not (told := [*repeating, *models]):
        return None
    end = max(told) + 1
    if len({(e.names[:end], e.model) for e in logs}) > len({e.names[:end] for e in logs}):
        return None
    inner = [n for n in levels if n >= end]
    if any(_repeats(logs, n, keys) for n in inner):
        return None
    return [Place(e.names[:end], "", "", None, "/".join(e.names[n] for n in inner)) for e in logs]


def _requests(log: Entrant) -> frozenset[Hashable]:
    return log.requests


def _tasks(log: Entrant) -> frozenset[Hashable]:
    return log.tasks


def _names_below(levels: list[int], level: int, log: Entrant) -> frozenset[Hashable]:
    return frozenset([tuple(log.names[n] for n in levels if n > level)])


def _dividing(logs: list[Entrant]) -> list[int]:
    """The levels at which the paths branch."""
    counts = [len({e.names[:n] for e in logs}) for n in range(len(logs[0].names) + 1)]
    return [n for n in range(len(counts) - 1) if counts[n + 1] > counts[n]]


def _informative(logs: list[Entrant], keys: Keys) -> bool:
    """Where every task opens alike, the opening tells none from another."""
    counts = Counter(key for log in logs for key in keys(log))
    return len(counts) > 1 and max(counts.values()) <= 0.7 * len(logs) <= 1.4 * counts.total()


def _repeating(logs: list[Entrant], levels: list[int]) -> list[int]:
    keys = next((keys for keys in (_requests, _tasks) if _informative(logs, keys)), None)
    found = [n for n in levels if keys and _repeats(logs, n, keys)]
    return found if len(found) < len(levels) else []


def _repeats(logs: list[Entrant], level: int, keys: Keys) -> bool:
    """Whether the members of a level mostly hold what their siblings hold."""
    held: dict[Route, dict[str, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
    for log in logs:
        held[log.names[:level]][log.names[level]] |= keys(log)
    shared = possible = 0
    for members in held.values():
        sizes, union = list(map(len, members.values())), len(set().union(*members.values()))
        possible += sum(sizes) - max(sizes)
        shared += sum(sizes) - union if 2 * max(sizes) > union else 0
    return 2 * shared >= possible > 0


def _recurs(logs: list[Entrant], level: int) -> bool:
    """Whether each folder has much the same names in it, as it has for models and not for ids."""
    widths = Counter(names[:-1] for names in {log.names[: level + 1] for log in logs})
    return len({log.names[level] for log in logs}) <= 1.5 * max(widths.values())


def _names_models(logs: list[Entrant], level: int) -> bool:
    def is_model(name: str, logged: str) -> bool:
        own = squash(logged.rpartition("/")[2])
        return bool(_A_MODEL.search(name)) or (len(own) > 1 and own in squash(name))

    pairs = {(log.names[level], log.model) for log in logs}
    return 2 * sum(is_model(*pair) for pair in pairs) > len(pairs)


def _agree(logs: list[Entrant], places: list[Place]) -> bool:
    """Whether the attempts at one request have one name. Ids and times in a name defeat that."""
    requests = len({log.requests for log in logs})
    runs = Counter(place.task for place in places)
    return len(runs) <= 1.5 * requests or max(runs.values()) > 1


def _task_names(logs: list[Entrant], end: int, levels: list[int]) -> list[str]:
    """The last name, or all of them where suites use the same names."""
    whole = [tuple(log.names[n] for n in levels) for log in logs]
    is_unique = len(set(whole)) == len({names[-1] for names in whole})
    return [names[-1] if is_unique else "/".join(names) for names in whole]


def _from_zero(numbers: list[int | None]) -> list[int | None]:
    """Trials count from 0, and most harnesses from 1."""
    start = 0 if 0 in numbers else 1
    return [None if number is None else number - start for number in numbers]


def _cut_names(logs: list[Entrant]) -> tuple[list[Entrant], list[int]]:
    """Make levels of a name such as `MODEL_TASK_trial1`. Also returns the model's level."""
    if not (levels := _dividing(logs)):
        return logs, []
    leaf = levels[-1]

    def cut(pieces: Iterable[Sequence[str]]) -> list[Entrant]:
        return [
            replace(log, names=(*log.names[:leaf], *new, *log.names[leaf + 1 :]))
            for log, new in zip(logs, pieces, strict=True)
        ]

    numbered = [_ENDS_IN_TRIAL.fullmatch(log.names[leaf]) for log in logs]
    if (
        all(numbered)
        and len({(e.names[:leaf], n and n[1]) for e, n in zip(logs, numbered, strict=True)}) > 1
    ):
        logs = cut(found.group(1, 2) for found in numbered if found)
    names = [log.names[leaf] for log in logs]
    pairs = _by_model(logs, names) or _by_request(logs, names) or _by_grid(logs, names)
    # In the folder of its task, the rest of a name is a trial's id, unless it names a model.
    if all(
        t == e.names[leaf - 1] and not (e.model or _A_MODEL.search(r))
        for e, (r, t) in zip(logs, pairs, strict=False)
    ):
        return logs, []
    if all(rest.isdigit() for rest, _ in pairs):
        return cut((task, f"trial-{rest[:6]}") for rest, task in pairs), []
    return cut(pairs), [leaf]


def _without(name: str, piece: str) -> str:
    """A name less a piece that it begins or ends with; empty if it does neither."""
    pattern = re.sub(r"\\?[-_./: ]", "[-_.: ]+", re.escape(piece))
    found = re.fullmatch(rf"{pattern}[-_. ]+(.+)|(.+?)[-_. ]+{pattern}", name, re.I)
    return found[1] or found[2] if found else ""


def _by_model(logs: list[Entrant], names: list[str]) -> list[tuple[str, str]]:
    pairs = []
    for log, name in zip(logs, names, strict=True):
        task = log.model and (
            _without(name, log.model) or _without(name, log.model.rpartition("/")[2])
        )
        if not task:
            return []
        pairs.append((name.replace(task, "").strip(_SEPARATORS) or log.model, task))
    return pairs


def _by_request(logs: list[Entrant], names: list[str]) -> list[tuple[str, str]]:
    """What the names of the attempts at one request have in common is the task."""
    keys = next((keys for keys in (_requests, _tasks) if _informative(logs, keys)), None)
    groups: dict[Hashable, set[str]] = defaultdict(set)
    for log, name in zip(logs, names, strict=True):
        groups[keys and keys(log)].add(name)
    several = [sorted(group) for key, group in groups.items() if key and len(group) > 1]
    if 2 * len(several) < max(3, len(groups)):
        return []
    for step in (-1, 1):
        rests = {rest[::step] for group in several for rest in _rests([n[::step] for n in group])}
        if not 1 < len(rests) <= 1.5 * max(map(len, several)):
            continue
        ordered = sorted(rests, key=len, reverse=True)
        pairs = [next(((r, t) for r in ordered if (t := _without(n, r))), None) for n in names]
        if all(pairs):
            return [pair for pair in pairs if pair]
    return []


def _rests(names: list[str]) -> list[str]:
    """What is left of some names after the whole words that they all begin with."""
    common = re.sub(r"[^-_. ]*$", "", "".join(shared_route(map(tuple, names))))
    # In `t1_big-2` and `t1_big-3`, the underscore parts the task from the model.
    if (
        "_" in common
        and not common.endswith("_")
        and not any("_" in n[len(common) :] for n in names)
    ):
        before = common[: common.rindex("_") + 1]
        common = before if re.fullmatch(r"[^\W\d_]+[-. ]", common[len(before) :]) else common
    return [name[len(common) :] for name in names] if common else names


def _by_grid(logs: list[Entrant], names: list[str]) -> list[tuple[str, str]]:
    """Where the requests do not tell, the names may: every model with every task."""
    is_blind = not _informative(logs, _requests)
    for separator in ("__", "_", "-"):
        for split in (str.partition, str.rpartition):
            pairs = [split(name, separator)[::2] for name in names]
            models, tasks = ({pair[side] for pair in pairs} for side in (0, 1))
            is_full = (
                len(set(pairs)) >= 0.75 * len(models) * len(tasks) and "" not in models | tasks
            )
            is_named = 2 * sum(bool(_A_MODEL.search(model)) for model in models) > len(models)
            is_plausible = is_blind and 1 < len(models) < len(tasks)
            if (
                is_full
                and len(tasks) > 1
                and (is_named or is_plausible)
                and not any(map(_A_MODEL.search, tasks))
            ):
                return [(model, task) for model, task in pairs]
    return []

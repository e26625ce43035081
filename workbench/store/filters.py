"""Which trajectories to look at, in a form that fits a URL and a command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec

from classifiers.findings import Basis, Finding, LastWord, Obstacle, Placement, Reach, Stop
from classifiers.records import GraderKind, Record
from workbench.errors import WorkbenchError

Explained = Literal["finding", "reading", "grader", "nothing"]
Names = tuple[str, ...]
Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Facet:
    """How one field of `Filter` appears in a URL, on the command line, in words and in SQL."""

    parameter: str
    """Its name in a URL, and as a flag."""
    form: Literal["names", "pairs", "text", "time", "switch"] = "names"
    """What it holds."""
    column: str = ""
    """The column of `trajectories` that must have one of its values, if it is that simple."""
    choices: Names = ()
    """The values that it may have; empty for any."""
    words: str = ""
    """What stands for it in a description, if its value says nothing."""
    flag: tuple[str, str] | None = None
    """The flag's placeholder and help; None if the command line has no such flag."""
    after_the_fact: bool = False
    """Whether it selects on what happened, which makes a success rate under it meaningless."""


def _happened(parameter: str, form: Any = "names", **rest: Any) -> Facet:
    return Facet(parameter, form, after_the_fact=True, **rest)


class Filter(Record, frozen=True):
    """A choice of trajectories. All fields must hold; within a field, any value will do.

    `modes`, `kinds`, `severities`, `tools` and `root_only` must hold for one and the same finding.
    """

    runs: Annotated[Names, Facet("run")] = ()
    """Run names."""
    outcome: Annotated[
        Literal["pass", "fail", "unknown"] | None,
        _happened(
            "outcome",
            "text",
            choices=("pass", "fail", "unknown"),
            flag=("pass|fail|unknown", "Only this logged outcome."),
        ),
    ] = None
    """What the log says."""
    verdict: Annotated[
        Literal["pass", "fail"] | None,
        _happened(
            "verdict",
            "text",
            column="verdict",
            choices=("pass", "fail"),
            flag=("pass|fail", "Only this verdict of the detectors."),
        ),
    ] = None
    """What the detectors say."""
    failed: Annotated[bool, _happened("failed", "switch", words="failures only")] = False
    """Only failures: by the outcome where it is logged, else by the verdict."""
    modes: Annotated[
        Names,
        _happened("mode", flag=("MODE", "Only trajectories with a finding of this failure mode.")),
    ] = ()
    """Failure modes. A finding's `also` matches too, unless `root_only` is set."""
    kinds: Annotated[
        Names, _happened("kind", flag=("KIND", "Only trajectories with a finding of this kind."))
    ] = ()
    """Kinds of finding."""
    severities: Annotated[
        Names,
        _happened(
            "severity", flag=("SEVERITY", "Only trajectories with a finding of this severity.")
        ),
    ] = ()
    """Severities. If none is named, hints do not match."""
    tools: Annotated[
        Names, _happened("tool", flag=("NAME", "Only trajectories that call or needed this tool."))
    ] = ()
    """The finding's tool. With no other condition on findings, any call to it matches too."""
    root_only: Annotated[
        bool,
        _happened(
            "root",
            "switch",
            words="root causes only",
            flag=("", "Match --mode, --kind and --tool on the root cause alone."),
        ),
    ] = False
    """Match the root cause alone."""
    owners: Annotated[Names, _happened("owner")] = ()
    """Owners of the root cause or reading. `task` also matches a suspect reference's failures."""
    tasks: Annotated[Names, Facet("task", column="task_id", flag=("ID", "Only this task."))] = ()
    """Task ids."""
    suites: Annotated[Names, Facet("suite", column="suite")] = ()
    """Suites."""
    models: Annotated[Names, Facet("model", column="model")] = ()
    """Models."""
    metadata: Annotated[
        Pairs, Facet("meta", "pairs", flag=("KEY=VALUE", "Only this metadata value."))
    ] = ()
    """(key, value) pairs. Each key must have one of the values paired with it."""
    labels: Annotated[
        Pairs,
        _happened(
            "label", "pairs", flag=("KEY=VALUE", "Only this tag, review state or judge's answer.")
        ),
    ] = ()
    """The same for tags, review states and the judge's answers. An empty value means "has none"."""
    text: Annotated[
        str,
        _happened("search", "text", flag=("TEXT", "Only trajectories that hold all these words.")),
    ] = ""
    """Words or "quoted phrases" that must all occur, in any letter case."""
    ids: Annotated[str, _happened("ids", "text", words="a chosen set")] = ""
    """A token from `Workspace.save_ids`."""
    raw: Annotated[
        bool, Facet("raw", "switch", words="reviews ignored", flag=("", "Ignore reviews."))
    ] = False
    """Show the detectors' findings as they were before any review."""
    agents: Annotated[
        Names, _happened("agent", flag=("NAME", "Only trajectories in which this agent acts."))
    ] = ()
    """Agents, of which one must speak or call."""
    operations: Annotated[
        Names,
        _happened("operation", flag=("NAME", "Only trajectories with a call that does this.")),
    ] = ()
    """Operations, of which one must be among the calls."""
    endings: Annotated[Names, _happened("ending", column="ending", choices=get_args(LastWord))] = ()
    """What the log ends with."""
    stops: Annotated[
        Names,
        _happened(
            "stop",
            column="stop",
            choices=get_args(Stop),
            flag=("REASON", "Only trajectories that ended for this reason."),
        ),
    ] = ()
    """Why the run ended."""
    bases: Annotated[
        Names,
        _happened(
            "basis",
            column="basis",
            choices=get_args(Basis),
            flag=("BASIS", "Only verdicts that rest on this evidence."),
        ),
    ] = ()
    """What the verdict rests on."""
    graders: Annotated[
        Names,
        _happened(
            "grader",
            column="coalesce(grader_kind, 'none')",
            choices=(*get_args(GraderKind), "none"),
            flag=("KIND", "Only attempts that the grader failed in this way."),
        ),
    ] = ()
    """Kinds of the grader's evidence, or `none`."""
    since: Annotated[
        str, Facet("since", "time", flag=("TIME", "Only trajectories that began then or later."))
    ] = ""
    """A date or time in ISO 8601; UTC by default. What has no time never matches."""
    until: Annotated[
        str, Facet("until", "time", flag=("TIME", "Only trajectories that began before then."))
    ] = ""
    """The same, for the first moment that is left out."""
    counted: Annotated[bool, Facet("counted", "switch", words="without the excluded")] = False
    """Only those that count in success rates."""
    placements: Annotated[
        Names,
        _happened(
            "patch",
            column="placement",
            choices=get_args(Placement),
            flag=("KIND", "Only patches with this placement beside the accepted one."),
        ),
    ] = ()
    """Where the patch lies beside the accepted one."""
    reaches: Annotated[
        Names,
        _happened(
            "reach",
            column="reach",
            choices=get_args(Reach),
            flag=("STAGE", "Only attempts that got this far towards the right file."),
        ),
    ] = ()
    """How far the agent got towards the accepted files."""
    obstacles: Annotated[
        Names,
        _happened(
            "obstacle",
            column="obstacle",
            choices=get_args(Obstacle),
            flag=("CAUSE", "Only attempts at a patch that met this obstacle."),
        ),
    ] = ()
    """What stood in its way."""
    explained: Annotated[
        Names,
        _happened(
            "explained",
            choices=get_args(Explained),
            flag=("|".join(get_args(Explained)), "Only failures that this explains."),
        ),
    ] = ()
    """What explains the failure."""
    reading: Annotated[
        str,
        _happened(
            "reading",
            "text",
            flag=("TEXT", "Only failures with a reading whose cause or reader holds this."),
        ),
    ] = ""
    """Text in the cause, or in the reader's name or kind, of a reading that is not rejected."""

    def replace(self, **changes: Any) -> "Filter":
        """This filter with some fields changed."""
        return msgspec.structs.replace(self, **changes)

    def names(self, finding: Finding) -> bool:
        """Whether the filter has conditions on findings, and this one meets them."""
        severities = self.severities or ("decisive", "recovered", "waste")
        return (
            bool(self.modes or self.kinds or self.severities or self.tools)
            and (not self.modes or not {finding.mode, *finding.also}.isdisjoint(self.modes))
            and (not self.kinds or finding.kind in self.kinds)
            and (not self.tools or finding.tool in self.tools)
            and finding.severity in severities
        )

    def facets(self) -> dict[str, Facet]:
        """The facets of the fields that are set, by field."""
        return {field: facet for field, facet in FACETS.items() if getattr(self, field)}

    def to_params(self) -> dict[str, list[str]]:
        """URL parameters for the fields that are set."""
        return {
            facet.parameter: _texts(getattr(self, field)) for field, facet in self.facets().items()
        }

    @classmethod
    def from_params(cls, params: Mapping[str, Sequence[str]]) -> "Filter":
        """Read what `to_params` wrote. Parameters that belong to no field are ignored."""
        fields = {
            field: _parse(facet, params[facet.parameter])
            for field, facet in FACETS.items()
            if params.get(facet.parameter)
        }
        return cls(**fields)

    def describe(self) -> str:
        """The filter in words. It quotes names from logs, so it is untrusted text."""
        parts = [
            facet.words or f"{facet.parameter}: {' or '.join(_texts(getattr(self, field)))}"
            for field, facet in self.facets().items()
        ]
        return "; ".join(parts) or "all trajectories"


FACETS: dict[str, Facet] = {
    field: hint.__metadata__[0]
    for field, hint in get_type_hints(Filter, include_extras=True).items()
}
"""The facet of each field."""

PARAMETERS = {facet.parameter: field for field, facet in FACETS.items()}
"""Each URL parameter and the field that it sets."""


def moment_of(text: str) -> float:
    """A date or time in ISO 8601, as seconds since 1970 UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise WorkbenchError(
            f"{text!r} is no time; write it as in 2031-05-17 or 2031-05-17T09:30."
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _texts(value: Any) -> list[str]:
    if isinstance(value, bool):
        return ["1"]
    if isinstance(value, str):
        return [value]
    return [item if isinstance(item, str) else _join_pair(*item) for item in value]


def _parse(facet: Facet, values: Sequence[str]) -> Any:
    name, last = facet.parameter, values[-1]
    if facet.form == "switch":
        return last.lower() not in ("", "0", "false")
    if facet.form == "pairs":
        return tuple(_split_pair(name, value) for value in values)
    if facet.form == "time" and last:
        moment_of(last)
    for value in values if facet.form == "names" else [last]:
        if facet.choices and value not in facet.choices:
            raise WorkbenchError(f"The {name} must be {' or '.join(facet.choices)}, not {value!r}.")
    return tuple(values) if facet.form == "names" else last


def _join_pair(key: str, value: str) -> str:
    return f"{key.replace('%', '%25').replace('=', '%3D')}={value}"


def _split_pair(name: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise WorkbenchError(f"The {name} filter takes KEY=VALUE, not {text!r}.")
    return key.replace("%3D", "=").replace("%25", "%"), value

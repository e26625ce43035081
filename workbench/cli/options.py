"""The arguments and flags that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.store.filters import FACETS, Filter

if TYPE_CHECKING:
    from workbench.store.selection import Selection, Snapshot
    from workbench.store.workspace import Workspace

Command = Callable[..., None]

DEFAULT_WORKSPACE = Path(".workbench")

WorkspaceOption = Annotated[Path, typer.Option(metavar="FOLDER", help="The workspace.")]
RunsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="RUN", help="Run names; all runs by default.")
]
PathsArgument = Annotated[
    list[str], typer.Argument(metavar="PATH", help="Log files, folders or globs.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _flag(name: str, kind: Any, metavar: str | None, meaning: str, *also: str) -> inspect.Parameter:
    option = typer.Option(*also, f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    return inspect.Parameter(
        f"shared_{name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind if kind is bool else kind | None, option],
    )


_FLAG_TYPES = {"names": list[str], "pairs": list[str], "text": str, "time": str, "switch": bool}
_FILTER_FLAGS = tuple(
    _flag(facet.parameter, _FLAG_TYPES[facet.form], facet.flag[0] or None, facet.flag[1])
    for facet in FACETS.values()
    if facet.flag
)

_IMPORT_FLAGS = (
    _flag("run", str, "NAME", "One run for everything; by default one for each file or job."),
    _flag("format", str, "NAME", "The logs' format; by default it is told from their content."),
    _flag("tools", list[str], "FILE", "Tool definitions, for logs that have none."),
    _flag("references", list[str], "FILE", "Expected calls, joined on task id or request."),
    _flag("outcomes", list[str], "FILE", "Outcomes, joined on task id."),
    _flag("mapping", str, "FILE", "A saved mapping, for tables and unfamiliar JSON."),
    _flag(
        "attribute",
        list[str],
        "FIELD=NAME",
        "The key, column or attribute that holds the task, outcome or another field.",
        "--field",
    ),
    _flag("no_layout", bool, None, "Read each file by itself, even in a harness's job folder."),
    _flag("mask", bool, None, "Replace API keys, tokens and passwords before anything is stored."),
)


def with_filter(command: Command) -> Command:
    """Give a command the filter flags. It gets them as its `where` parameter."""
    return _with_flags(command, "where", _FILTER_FLAGS, _filter)


def with_import_options(command: Command) -> Command:
    """Give a command the import flags. It gets them as its `options` parameter."""
    return _with_flags(command, "options", _IMPORT_FLAGS, _import_options)


def open_workspace(path: Path) -> "Workspace":
    """The workspace, with its findings brought up to date."""
    from workbench.cli.terminal import progress_bar
    from workbench.pipeline.refreshing import refresh
    from workbench.store.workspace import Workspace

    workspace = Workspace(path)
    with progress_bar() as progress:
        refresh(workspace, progress)
    return workspace


def select(path: Path, where: Filter | None = None, runs: list[str] | None = None) -> "Selection":
    """The trajectories that a command was asked about."""
    workspace = open_workspace(path)
    if not workspace.runs():
        raise WorkbenchError(f"The workspace {path} has no runs; add some with `workbench import`.")
    snapshot = workspace.snapshot()
    names = dict.fromkeys(run_named(snapshot, run) for run in runs or ())
    return snapshot.select((where or Filter()).replace(runs=tuple(names))).checked()


def run_named(snapshot: "Snapshot", given: str) -> str:
    """A run's name, given that or the short label that it is printed under."""
    from workbench.store.labels import run_labels

    labels = run_labels(snapshot.runs)
    return given if given in labels else {v: k for k, v in labels.items()}.get(given, given)


def _with_flags(
    command: Command,
    name: str,
    flags: tuple[inspect.Parameter, ...],
    build: Callable[[dict[str, Any]], Any],
) -> Command:
    @wraps(command)
    def run(**values: Any) -> None:
        given = {flag.name.removeprefix("shared_"): values.pop(flag.name) for flag in flags}
        command(**values, **{name: build({key: value for key, value in given.items() if value})})

    # Typer reads a command's flags from its signature and annotations.
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [*(parameter for parameter in own if parameter.name != name), *flags]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _filter(given: dict[str, Any]) -> Filter:
    return Filter.from_params(
        {name: value if isinstance(value, list) else [str(value)] for name, value in given.items()}
    )


def attributes_of(pairs: Iterable[str]) -> dict[str, str]:
    """What some `--field` flags name."""
    from workbench.importers.formats.tables.mapping import given_by

    attributes = dict(pair.partition("=")[::2] for pair in pairs)
    given_by(attributes)
    return attributes


def _import_options(given: dict[str, Any]) -> ImportOptions:
    attributes = attributes_of(given.pop("attribute", ()))
    layouts = not given.pop("no_layout", False)
    fields = {
        key: tuple(value) if isinstance(value, list) else value for key, value in given.items()
    }
    return ImportOptions(**fields, attributes=attributes, layouts=layouts)  # type: ignore[arg-type]

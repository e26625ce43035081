"""The plan of an import, which can be corrected before anything is read."""

import time
from collections.abc import Callable
from typing import TypeVar

import streamlit as st
from msgspec.structs import replace

from pages.import_parts.uploads import as_named, emptied
from workbench import wording
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.importers.sources import Plan, PlannedRun
from workbench.pipeline.history import SIDE_FILES
from workbench.pipeline.importing import preview_import
from workbench.pipeline.planning import plan_import
from workbench.ui import markup, session, text
from workbench.ui.windows import window

Result = TypeVar("Result")
_EDITABLE = 12
_KEPT_SECONDS = 30


def show_plan(paths: list[str], options: ImportOptions) -> ImportOptions | None:
    """Draw the runs that some paths make, and return the options with what was corrected.

    None means that every run is left out.
    """
    try:
        plan = _plan(paths, options)
        if any(run.layout for run in plan.runs) and not _keeps_layouts():
            options = replace(options, layouts=False)
            plan = _plan(paths, options)
    except WorkbenchError:
        return options  # A path may be half typed. Importing it says what is wrong.
    skipped = (
        f", and {wording.count(len(plan.skipped), 'file')} that cannot be read"
        if plan.skipped
        else ""
    )
    advice = (
        "Give two runs one name to merge them." if len(plan.runs) > 1 and not options.run else ""
    )
    markup.show(
        markup.strong(f"The plan: {wording.count(len(plan.runs), 'run')}{skipped}. "),
        markup.styled(advice, "muted"),
    )
    names = {run.name: _correct(run, options.run) for run in plan.runs[:_EDITABLE]}
    if rest := plan.runs[_EDITABLE:]:
        with st.expander(f"{wording.count(len(rest), 'more run')}"):
            names |= {
                run.name: _correct(run, options.run)
                for run in window(rest, 0, key="plan", noun="Runs")
            }
    # Corrections are kept apart from their boxes, which leave the page when it is turned.
    kept = st.session_state.setdefault("plan-corrections", {})
    kept |= names
    changes = {
        run.name: kept[run.name]
        for run in plan.runs
        if kept.get(run.name, run.name) not in (run.name, options.run)
    }
    if all(changes.get(run.name) == "" for run in plan.runs):
        st.info("Every run is left out, so there is nothing to import.")
        return None
    options = replace(options, runs=changes)
    _show_destinations(paths, options)
    return options


def forget_plans() -> None:
    """Drop what was worked out and corrected for an import that is now done."""
    for key in ("plans", "plan-corrections"):
        st.session_state.pop(key, None)


def _show_destinations(paths: list[str], options: ImportOptions) -> None:
    """Say which side files go with the logs, and how the logs stand to the stored runs."""
    given = [
        f"{kind} from {as_named(', '.join(files))}"
        for kind in SIDE_FILES
        if (files := getattr(options, kind))
    ]
    if given:
        markup.show(markup.strong("With "), wording.listing(given), ".")
    if not session.snapshot().runs:
        return
    try:
        answers = _kept(
            ("answers", session.snapshot().engine.key, tuple(paths), repr(options)),
            lambda: preview_import(session.workspace(), paths, options),
        )
    except WorkbenchError:
        return
    for answer in window(answers, 0, key="answers", noun="Runs"):
        style = "small" if answer.is_expected else "advice small"
        markup.show(
            markup.block(markup.join([markup.strong(answer.source), f"{answer.reason()}."]), style)
        )


def _keeps_layouts() -> bool:
    return st.toggle(
        "Read job folders as their harness laid them out",
        value=True,
        key="plan-layouts",
        help=text.markdown(
            "Turn this off if a folder is no job. Each file is then read by itself."
        ),
    )


def _plan(paths: list[str], options: ImportOptions) -> Plan:
    def plan() -> Plan:
        whole = plan_import(session.workspace(), paths, options).plan
        return replace(whole, sources=(), claimed=())

    return _kept((tuple(paths), repr(options)), plan)


def _kept(key: tuple[object, ...], make: Callable[[], Result]) -> Result:
    """Every click runs the page again, and a large job takes seconds to look over."""
    plans = st.session_state.setdefault("plans", {})
    for old in [k for k, (made, _) in plans.items() if time.monotonic() - made > _KEPT_SECONDS]:
        del plans[old]
    if key not in plans:
        with st.spinner("Looking at the files"):
            result = make()
        plans[key] = (time.monotonic(), result)
    return plans[key][1]


def _correct(run: PlannedRun, common: str | None) -> str:
    """Draw one run's row. Return the name that it is to have, or none if it is left out."""
    tick, box, facts = st.columns([1, 4, 7], vertical_alignment="center")
    wanted = tick.checkbox("Import", value=True, key=f"plan-take-{emptied()}-{run.name}")
    name = box.text_input(
        text.markdown(f"Name of {run.name}"),
        value=common or run.name,
        key=f"plan-name-{emptied()}-{common}-{run.name}",
        label_visibility="collapsed",
        disabled=bool(common) or not wanted,
    )
    with facts:
        read_as = " · ".join(
            filter(
                None, (run.layout, ", ".join(run.formats), wording.tail(as_named(run.folder), 60))
            )
        )
        markup.show(markup.block(run.contents()), markup.block(read_as, "muted small"))
    return (name.strip() or run.name) if wanted else ""

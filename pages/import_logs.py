"""How do I get my logs in, and what was read, inferred and skipped?"""

import json

import streamlit as st
from msgspec.structs import replace

from pages.import_parts import log, uploads
from pages.import_parts.attachments import show_attachments
from pages.import_parts.mapping import import_choices
from pages.import_parts.plan import forget_plans, show_plan
from workbench import wording
from workbench.analysis.inferences import ToolEffect, tool_effects
from workbench.config import SETTINGS_FILE
from workbench.importers.base.options import ImportOptions
from workbench.importers.formats.registry import FORMATS
from workbench.pipeline.planning import MAPPINGS, remembered_mapping
from workbench.ui import links, markup, page, running, session, text
from workbench.ui.health import show_health
from workbench.ui.windows import window

_TITLES = {format.name: format.title for format in FORMATS if format.holds != "tasks"}
_SIDECARS = {
    "tools": "Tool definitions: lets calls be checked against their schemas.",
    "references": "Expected calls: lets missing calls and wrong values be found.",
    "outcomes": "Pass or fail for each task: gives success rates.",
}


def show_form() -> None:
    """Draw the inputs, import on request, and say what the last import did."""
    with st.container(border=True):
        formats = text.markdown(", ".join(_TITLES.values()))
        advice = f"Upload a job's folder as a zip. Formats are told by content: {formats}."
        paths = [*uploads.uploader("Log files", "import-logs", advice), *_server_paths()]
        with st.expander("Tools, references, outcomes and options"):
            given = _options()
        options = _reading(paths, given) if paths else None
        options = options and show_plan(paths, options)
        start = st.button("Import", type="primary", disabled=options is None)
    listen, watch = (
        markup.styled(markup.code(f"workbench serve {flags}"), "nowrap")
        for flags in ("--listen", "FOLDER --watch")
    )
    live = ["To follow agents as they run, use ", listen, " for traces, or ", watch, " for a job."]
    markup.show(markup.styled(markup.join(live, ""), "muted small"))
    if start and options is not None and running.start_import(paths, options, uploads.as_named):
        uploads.empty_boxes()
        forget_plans()
        st.rerun()
    log.show_report()


def _reading(paths: list[str], given: ImportOptions) -> ImportOptions | None:
    """Draw the choices that the files leave open, unless they were made when these last came."""
    folder = session.workspace().path
    if remembered_mapping(folder, session.snapshot().import_log(), paths):
        if st.toggle("Read it with the mapping that you gave it before", value=True):
            return given
        given = replace(given, mapping="")
    return import_choices(paths, given, folder / MAPPINGS)


def _server_paths() -> list[str]:
    """Paths on the server's disk, which only someone at that machine may name."""
    if not session.is_local():
        return []
    path = st.text_input(
        "Or a file, folder or pattern on this machine",
        placeholder="jobs/nightly or runs/*.jsonl, then Enter",
        key="import-path",
        help="Read in place, so this suits large logs. Files that have not changed are skipped.",
    )
    return [path.strip()] if path.strip() else []


def _options() -> ImportOptions:
    tools, references, outcomes = (
        tuple(uploads.uploader(meaning, f"import-{name}")) for name, meaning in _SIDECARS.items()
    )
    left, right = st.columns(2)
    run = left.text_input(
        "Run name",
        placeholder="Each file's name",
        key=f"import-run-{uploads.emptied()}",
        help="Name an existing run to add to it, whatever the files hold.",
    )
    chosen = right.selectbox(
        "Format",
        _TITLES,
        index=None,
        format_func=_TITLES.__getitem__,
        placeholder="Told by content",
    )
    return ImportOptions(run.strip() or None, chosen, tools, references, outcomes)


def show_runs() -> None:
    """Draw the runs, and the controls that change one."""
    runs = {run.name: run for run in session.snapshot().runs}
    rows = [
        (
            markup.link(
                session.run_label(name),
                links.url("overview", links.NO_FILTER.replace(runs=(name,))),
                name,
            ),
            markup.link(
                f"{run.trajectories:,}", links.url("explore", links.NO_FILTER.replace(runs=(name,)))
            ),
            run.imported[:16].replace("T", " "),
        )
        for name, run in runs.items()
    ]
    if not rows:
        markup.show(markup.styled("No runs yet.", "muted"))
        return
    markup.table(
        ("Run", "Trajectories", "Imported (UTC)"), rows, ("Trajectories", "Imported (UTC)")
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Change a run", runs, format_func=session.run_label, key="changed-run")
        new = st.text_input("New name", key=f"name-{name}", live=True)
        st.button("Rename", disabled=not new.strip(), on_click=_rename, args=(name,))
        with st.popover("Delete", key=f"delete-{name}"):
            size = wording.count(runs[name].trajectories, "trajectory")
            st.markdown(
                text.markdown(f"Remove {name} and its {size}? The log files and reviews stay.")
            )
            st.button(
                "Delete this run", f"confirm-{name}", type="primary", on_click=_delete, args=(name,)
            )
    if said := st.session_state.pop("run-changed", None):
        st.success(text.markdown(said))


@page.reporting
def _rename(name: str) -> None:
    new = st.session_state[f"name-{name}"].strip()
    session.workspace().rename_run(name, new)
    st.session_state.update({"changed-run": new, "run-changed": f"Renamed {name} to {new}."})


@page.reporting
def _delete(name: str) -> None:
    # A second click may arrive when the first has removed the run already.
    if any(run.name == name for run in session.workspace().runs()):
        session.workspace().delete_run(name)
    where = session.current_filter()
    session.set_filter(where.replace(runs=tuple(run for run in where.runs if run != name)))
    st.session_state["run-changed"] = f"Deleted {name}."


def show_effects() -> None:
    """Draw each called tool's effect with its source, and the setting that overrides it."""
    effects = session.cached(tool_effects, session.everything())
    if not effects:
        page.empty("No tool calls", "The imported trajectories call no tool.")
        return
    note = (
        "A task is judged by its successful writes, so a write taken for a read hides failures. "
        "Tools that nothing could be inferred about come first."
    )
    markup.show(markup.styled(note, "muted"))
    numbers = ("Calls", "Failed", "Empty")
    rows = map(_row, window(effects, 0, key="effects", noun="Tools"))
    markup.table(("Tool", "Effect", "How it is known", *numbers, "A failed result"), rows, numbers)
    workspace = session.workspace()
    file = workspace.settings_file or workspace.path / SETTINGS_FILE
    where = markup.code(file if session.is_local() else SETTINGS_FILE)
    markup.show(
        "To overrule any of this, write it in ", where, ". Findings follow at the next page load."
    )
    name = json.dumps(effects[0].tool, ensure_ascii=False)
    st.code(
        f'[effects]\n{name} = "{effects[0].effect}"  # read, write or neutral\n\n'
        '[results]\nfailed = ["^Cannot "]  # regular expressions; also ok and empty',
        language="toml",
    )


def _row(found: ToolEffect) -> list[object]:
    address = links.url("explore", links.NO_FILTER.replace(tools=(found.tool,)))
    return [
        markup.link(markup.code(wording.shorten(found.tool, 60)), address),
        markup.pill(found.effect, found.effect),
        markup.styled(found.reason, "warn" if found.guessed else "muted"),
        f"{found.calls:,}",
        f"{found.failed:,}",
        f"{found.empty:,}",
        markup.styled(wording.shorten(found.error or "", 70), "muted small"),
    ]


def main() -> None:
    """Draw the page."""
    page.header(
        "Import",
        "Add a job's folder, chat logs, traces or tables. The format is detected for you.",
    )
    offer = st.container()
    show_form()
    if not session.snapshot().runs:
        with offer:
            running.offer_samples()

    if session.snapshot().runs or session.snapshot().import_log().files:
        page.section("In this workspace")
        page.tabs(
            {
                "Runs": show_runs,
                "Health check": lambda: show_health(session.everything()),
                "Files read and skipped": log.show_files,
                "Inferred tool effects": show_effects,
                "Attached files": show_attachments,
            }
        )


main()

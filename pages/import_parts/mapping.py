"""Choosing how a table's columns and a trace's attributes are read, with a preview."""

import re
import shlex
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

import streamlit as st
from msgspec.structs import replace

from classifiers.records import Role, Trajectory
from classifiers.text.literals import as_text
from workbench import wording
from workbench.errors import WorkbenchError
from workbench.importers.base.entries import BadRecord
from workbench.importers.base.fields import FIELDS
from workbench.importers.base.options import ImportOptions
from workbench.importers.base.values import as_number, as_outcome
from workbench.importers.discovery import discover
from workbench.importers.files.logfile import LogFile
from workbench.importers.formats.tables.mapping import (
    Mapping,
    UnclearError,
    given_by,
    load_mapping,
    save_mapping,
)
from workbench.importers.preview import Questions, TablePreview, preview_table, questions
from workbench.masking import mask
from workbench.ui import markup, session, text

_ATTRIBUTES = {
    "task": ("Task attribute", "The trace's id"),
    "trial": ("Trial attribute", "In order"),
    "model": ("Model attribute", "From the spans"),
    "outcome": ("Outcome attribute", "None"),
}

_ROLES: dict[Role, str] = {"user": "User", "assistant": "Agent", "tool": "Tool", "system": "System"}
_MOST_SPEAKERS = 12
_KEPT_SECONDS = 10
_SHOWN = 5
_PER_ROW = 4
_MOST_COLUMNS = 30


def import_choices(
    paths: Sequence[str], options: ImportOptions, folder: Path
) -> ImportOptions | None:
    """Draw whatever these files leave open, and return the options to import them with.

    Mappings are kept in `folder`. None means that a table's mapping is not usable yet.
    """
    try:
        options = replace(options, importers=session.workspace().settings.importers)
        asked = _questions(paths, options)
    except WorkbenchError:
        return options  # A path may be half typed. Importing it says what is wrong.
    if asked.attributes is not None:
        options = replace(options, attributes=_choose_attributes(asked.attributes))
    try:
        chosen = edit_mapping(asked.tables, options, folder) if asked.tables else options
        return chosen and _settle(paths, chosen)
    except WorkbenchError as error:
        st.error(text.markdown(error))
        return None


@st.cache_resource(
    ttl=_KEPT_SECONDS, max_entries=8, show_spinner=False, hash_funcs={ImportOptions: repr}
)
def _questions(paths: Sequence[str], options: ImportOptions) -> Questions:
    return questions(paths, options)


@st.cache_data(
    ttl=_KEPT_SECONDS, max_entries=32, show_spinner=False, hash_funcs={ImportOptions: repr}
)
def _doubt(paths: Sequence[str], options: ImportOptions) -> str:
    try:
        discover(paths, options)
    except UnclearError as error:
        return str(error.args[1])
    except WorkbenchError:
        pass  # Importing it says what is wrong.
    return ""


def _quoted(doubt: str) -> str:
    """A message for the terminal, as the page shows it."""
    return re.sub("`([^`]*)`", r"“\1”", doubt).replace("--field ", "")


def _settle(paths: Sequence[str], options: ImportOptions) -> ImportOptions | None:
    """Where the import would stop with a question, ask it here. None until it is answered."""
    if not (doubt := _doubt(paths, options)):
        return options
    warning = st.empty()
    typed = st.text_input(
        "Your answer",
        placeholder="FIELD=NAME, as in outcome=verdict pass=good, then Enter",
        key=f"fields-{_digest(Mapping({}), list(paths))}",
    )
    try:
        pairs = [pair.partition("=")[::2] for pair in shlex.split(typed) if pair != "--field"]
    except ValueError:
        raise WorkbenchError("A quote in the answer is not closed.") from None
    given_by(dict(pairs))
    answered = replace(options, attributes=options.attributes | dict(pairs))
    if doubt := _quoted(_doubt(paths, answered)):
        warning.warning(text.markdown(f"{doubt[0].upper()}{doubt[1:]}."))
    return None if doubt else answered


def _choose_attributes(examples: dict[str, str]) -> dict[str, str]:
    advice = (
        "Traces have no standard field for these. Name them to pair runs and get success rates."
    )
    markup.show(markup.strong("Trace attributes. "), markup.styled(advice, "muted"))
    shown = mask(examples)
    chosen = {}
    for column, (field, (label, default)) in zip(st.columns(4), _ATTRIBUTES.items(), strict=True):
        name = column.selectbox(
            label,
            examples,
            index=None,
            placeholder=default,
            accept_new_options=True,
            key=f"attribute-{field}",
        )
        if name:
            chosen[field] = name
            seen = f"Such as {shown[name]}" if name in shown else "Not among the first spans"
            column.caption(text.markdown(seen))
    return chosen


def edit_mapping(
    files: Sequence[LogFile], options: ImportOptions, folder: Path
) -> ImportOptions | None:
    """Draw the editor for the first of some tables. None while its mapping gives nothing."""
    preview, start = _starting_point(files, folder)
    if preview is None:
        return options
    heading = st.container()
    with st.expander("The file's first rows", expanded=not preview.recognised):
        _show_rows(preview)
    with st.expander("Correct the columns", expanded=not preview.recognised):
        mapping = _pick_columns(preview, start)
        if mapping.has_conversation:
            _offer_to_save(mapping, preview.file, folder)
    entries = preview.read(mapping) if mapping.has_conversation else []
    with heading:
        _show_result(preview, mapping, entries)
        if preview.doubt and mapping == preview.guess:
            cause = _quoted(preview.doubt.partition(";")[0])
            st.warning(text.markdown(f"Check the outcome, under Correct the columns: {cause}."))
    if not any(isinstance(entry, Trajectory) for entry in entries):
        return None
    if mapping == preview.guess and preview.recognised and not mapping.section:
        return options
    path = folder / "used" / f"{_digest(mapping)}.json"
    if not path.exists():
        save_mapping(mapping, path)
    return replace(options, mapping=str(path))


def _starting_point(files: Sequence[LogFile], folder: Path) -> tuple[TablePreview | None, Mapping]:
    """The guess, or a saved mapping; and the sheet or list that it applies to."""
    saved = {path.stem: path for path in sorted(folder.glob("*.json"))}
    with st.container(horizontal=True):
        start = None
        if saved and (name := st.selectbox("Saved mapping", saved, None, width=260)):
            start = load_mapping(str(saved[name]))
        preview = preview_table(files[0], start.section if start else None)
        table = preview.table if preview else None
        if table and not start and any(other != table.section for other in table.sections):
            options = table.sections if table.section else (None, *table.sections)
            section = st.selectbox(
                "Rows are in",
                options,
                options.index(table.section),
                format_func=lambda section: section or "The whole file",
                width=260,
            )
            if section != table.section:
                preview = preview_table(files[0], section)
    return preview, start or (preview.guess if preview else Mapping({}))


def _pick_columns(preview: TablePreview, start: Mapping) -> Mapping:
    key = f"mapping-{_digest(start, list(preview.columns))}"
    names = list(dict.fromkeys([*preview.columns, *start.columns.values()]))
    chosen = {}
    groups = list(dict.fromkeys(field.group for field in FIELDS.values()))
    for group, tab in zip(groups, st.tabs(groups), strict=True):
        fields = [name for name, field in FIELDS.items() if field.group == group]
        rows = [tab.columns(_PER_ROW) for _ in range(0, len(fields), _PER_ROW)]
        for field, cell in zip(fields, (cell for row in rows for cell in row), strict=False):
            # A box that starts empty can be cleared, so the guess goes in through its state.
            st.session_state.setdefault(f"{key}-{field}", start.columns.get(field))
            label = FIELDS[field].title
            column = cell.selectbox(label, names, None, placeholder="–", key=f"{key}-{field}")
            if column is not None:
                chosen[field] = column
    speakers = _pick_speakers(preview, chosen, start, key)
    passing = _pick_passing(preview, chosen.get("success", ""), start, key)
    return replace(start, columns=chosen, speakers=speakers, passing=passing)


def _pick_passing(preview: TablePreview, column: str, start: Mapping, key: str) -> tuple[str, ...]:
    """Draw a choice of the words that pass, or of the lowest score, if that is not known."""
    words, key = preview.outcome_words(column), f"{key}-passing-{column}"
    if not words:
        return start.passing
    if None not in (numbers := [as_number(word) for word in words]):
        lowest = as_number(next(iter(start.passing), None)) or max(filter(None, numbers))
        return (
            f"{st.number_input('Lowest score that passes', value=lowest, key=key, width=260):g}",
        )
    known = [word for word in words if word in start.passing or as_outcome(word)]
    return tuple(
        st.multiselect(
            "Values that pass", words, known, key=key, help="Every other value fails.", width=520
        )
    )


def _pick_speakers(
    preview: TablePreview, columns: dict[str, str], start: Mapping, key: str
) -> dict[str, Role]:
    """Draw a choice of role for each speaker that has a name of its own."""
    names = preview.own_speakers(columns.get("role", ""))[:_MOST_SPEAKERS]
    chosen: dict[str, Role] = dict(start.speakers)
    with st.container(horizontal=True):
        for name in names:
            st.session_state.setdefault(f"{key}-speaker-{name}", start.speakers.get(name))
            role = st.selectbox(
                text.markdown(f"{wording.shorten(name, 24)} is the"),
                _ROLES,
                None,
                format_func=_ROLES.__getitem__,
                placeholder="Told by what it does",
                key=f"{key}-speaker-{name}",
                width=220,
            )
            chosen.pop(name, None)
            chosen |= {name: role} if role else {}
    return chosen


def _offer_to_save(mapping: Mapping, file: LogFile, folder: Path) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Name this mapping", file.stem, live=True, width=260)
        name = re.sub(r"[^\w-]+", "-", typed).strip("-")[:60] or "mapping"
        wanted = st.button("Save the mapping")
        st.download_button("Download it", mapping.to_json(), f"{name}.json", on_click="ignore")
    if wanted:
        path = folder / f"{name}.json"
        save_mapping(mapping, path)
        shown = str(path) if session.is_local() else path.name
        markup.show("Saved. To use it from the command line:")
        st.code(shlex.join(["workbench", "import", file.name, "--mapping", shown]), language=None)


def _show_rows(preview: TablePreview) -> None:
    rows = preview.table.head[:_SHOWN]
    names = list(dict.fromkeys(name for row in rows for name in row))[:_MOST_COLUMNS]
    cells = [{n: wording.shorten(as_text(row.get(n)), 200) for n in names} for row in rows]
    st.dataframe(cells, hide_index=True)


def _show_result(
    preview: TablePreview, mapping: Mapping, entries: list[Trajectory | BadRecord]
) -> None:
    name = markup.code(preview.file.name)
    if not mapping.has_conversation:
        advice = "a tool name or a call list (under Call), or messages (under Conversation)"
        markup.show(markup.strong("Say where the conversation is in "), name, f": choose {advice}.")
        return
    good = [entry for entry in entries if isinstance(entry, Trajectory)]
    made = wording.count(len(good), "trajectory")
    calls = wording.count(sum(len(trajectory.calls) for trajectory in good), "call")
    markup.show(
        name,
        markup.strong(f" is read as a row per {mapping.row_kind}. "),
        f"Its first {wording.count(len(preview.table.head), 'row')} give {made} with {calls}.",
    )
    if good:
        columns = ("Task", "Model", "Outcome", "Request", "Calls", "Expected")
        markup.table(columns, map(_summary, good[:_SHOWN]))
        if filters := dict.fromkeys(key for trajectory in good for key in trajectory.metadata):
            others = wording.shorten(", ".join(filters), 200)
            markup.show(markup.styled(f"Other columns become filters: {others}", "muted small"))
    if bad := [entry for entry in entries if isinstance(entry, BadRecord)]:
        fault = f"{len(bad)} would be set aside. At line {bad[0].line}: {bad[0].cause}."
        st.warning(text.markdown(fault))


def _summary(trajectory: Trajectory) -> list[object]:
    request = next((m.content for m in trajectory.messages if m.role == "user"), "")
    calls = [
        markup.block(
            markup.code(wording.shorten(f"{call.name}({call.raw or as_text(call.arguments)})", 64)),
            "bad" if call.error or call.parse_error else "",
        )
        for call in trajectory.calls[:3]
    ]
    if more := len(trajectory.calls[3:]):
        calls.append(markup.styled(f"and {more:,} more", "muted small"))
    expected = [wording.count(len(reference.calls), "call") for reference in trajectory.references]
    return [
        wording.shorten(trajectory.task_id, 30) or "–",
        wording.shorten(trajectory.model, 30) or "–",
        markup.outcome(trajectory.outcome),
        wording.shorten(request, 70) or "–",
        markup.join(calls, "") or "–",
        next(iter(expected), "–"),
    ]


def _digest(mapping: Mapping, extra: object = None) -> str:
    return blake2b(mapping.to_json() + ascii(extra).encode(), digest_size=6).hexdigest()

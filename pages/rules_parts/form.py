"""Writing a rule, and seeing at once what it would catch."""

from typing import Any

import streamlit as st

from classifiers.rules.checking import flaw_in
from classifiers.settings import Given, Rule
from classifiers.taxonomy import SEVERITIES
from workbench import wording
from workbench.analysis.outcomes import picks_by_result
from workbench.analysis.rules.standing import Standing
from workbench.analysis.rules.suggesting import usual_lookup
from workbench.analysis.rules.trying import SAMPLE, RuleTest, Sampled, sample_of, seen_by, try_rule
from workbench.store.rule_file import save_rule
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session, text
from workbench.ui.trajectory import marking

_EXAMPLES = 8
_RENAMES = "rule-renames"
_FIELDS = ("id", "says", "on", "when", "require", "severity", "givens", "replaces")
_AT_END = "Once, at the end"
_WHEN = ("On each call of", _AT_END)
_NAMES = (
    "A condition in CEL. It sees `args`, `result`, `said` (the user's last message), `metadata`, "
    "`before` (the earlier calls, each with `name`, `operation`, `target`, `args`, `result` and "
    "`ok`) and the lookups above. Leave it empty to require only the lookups."
)


def sample(selection: Selection) -> list[Sampled]:
    """The trajectories that rules are tried on."""
    return _kept_sample(f"{selection.workspace.path}:{selection.key}", selection)


@st.cache_resource(max_entries=1, show_spinner=False)
def _kept_sample(key: str, _selection: Selection) -> list[Sampled]:
    """Whole trajectories are large, so only the latest sample is kept."""
    return sample_of(_selection)


def sampled(selection: Selection) -> str:
    """A sentence for the reader, if those are not all."""
    return f" Tried on {SAMPLE:,} trajectories, taken at random." * (
        session.size(selection) > SAMPLE
    )


def shows_rates(found: list[Standing]) -> bool:
    """Whether the success rates with and without a violation mean anything here."""
    scored = any(one.broken.scored or one.kept.scored for one in found)
    return scored and not picks_by_result(session.current_filter())


def edit(rule: Rule, replaces: str | None) -> None:
    """Fill the form with a rule, and open it."""
    givens = [(name, given.tool, list(given.same)) for name, given in rule.given.items()]
    on = [rule.on] if isinstance(rule.on, str) else list(rule.on)
    when = _WHEN[bool(rule.at)]
    values = (rule.id, rule.says, on, when, rule.require, rule.severity, givens, replaces)
    st.session_state["rule-draft"] = dict(zip(_FIELDS, values, strict=True))
    st.session_state["rule-form"] = st.session_state.get("rule-form", 0) + 1
    st.query_params["tab"] = "Write a rule"


def abandon_edit() -> None:
    """Forget a declared rule that was opened and not saved. A new rule's draft is kept."""
    if st.session_state.get("rule-draft", {}).get("replaces"):
        del st.session_state["rule-draft"]
        st.session_state["rule-form"] += 1


def show_form(selection: Selection) -> None:
    """Draw a rule's fields, and under them what it would catch."""
    if tool := st.query_params.pop("on", None):
        with st.spinner("Reading the calls"):
            edit(Rule("", "", tool, given=usual_lookup(sample(selection), tool)), None)
    # Streamlit forgets the widgets of a tab that is closed, so the draft is kept apart from them.
    blank: dict[str, Any] = dict(
        zip(_FIELDS, ("", "", [], _WHEN[0], "", "decisive", [], None), strict=True)
    )
    draft: dict[str, Any] = st.session_state.setdefault("rule-draft", blank)
    tools = session.cached(_tools, selection)

    def field(widget: Any, name: str, label: str, *options: Any, **more: Any) -> None:
        key = f"rule-{name}-{st.session_state.get('rule-form', 0)}"
        st.session_state.setdefault(key, draft[name])
        draft[name] = widget(label, *options, key=key, **more)

    field(
        st.text_input, "says", "The rule in words", placeholder="Only open orders may be cancelled."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field(st.selectbox, "when", "Check", _WHEN, width=200)
        if draft["when"] != _AT_END:
            offered = list(dict.fromkeys([*tools, *draft["on"]]))
            field(st.multiselect, "on", "Tools or operations", offered, accept_new_options=True)
        field(st.selectbox, "severity", "If broken", list(SEVERITIES), width=150)
    _show_givens(draft, tools)
    condition, example = st.columns([3, 2], gap="medium")
    with condition:
        field(st.text_area, "require", "Require", placeholder="order.status == 'open'", height=110)
        st.caption(_NAMES)
    with example:
        _show_example(_drafted(draft), selection)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field(st.text_input, "id", "Id", placeholder=_id_from(draft["says"]), width=380)
        rule = _drafted(draft)
        flaw = flaw_in(rule)
        if draft["replaces"] not in (None, rule.id):
            st.checkbox(text.markdown(f"Remove {draft['replaces']}"), key=_RENAMES)
        # Never disabled: the click that leaves a box is also what hands over its text.
        st.button("Save rule", type="primary", on_click=_save, args=(draft,))
    if not (rule.on or rule.at) or not (rule.require or rule.given):
        return
    if flaw:
        st.error(text.markdown(f"{flaw[0].capitalize()}: {flaw[1]}."), icon=":material/error:")
        return
    with st.spinner("Trying it"):
        _show_trial(try_rule(rule, sample(selection)), selection)


def _show_example(rule: Rule, selection: Selection) -> None:
    """Nobody can write a condition without seeing the fields."""
    if not rule.on or not (found := seen_by(rule, sample(selection))):
        return
    attempt, message, values = found
    task = wording.shorten(attempt.case.trajectory.task_id, 40)
    source = markup.link(f"task {task}, message {message}", links.step(attempt.id, message))
    markup.show(
        markup.block(markup.join(["What it sees in", source]), "small"),
        markup.block(marking.arguments(values), "box pane sight"),
    )


def _show_givens(draft: dict[str, Any], tools: dict[str, list[str]]) -> None:
    form = st.session_state.get("rule-form", 0)
    for place, (name, tool, same) in enumerate(draft["givens"]):
        keys = [f"rule-given-{part}-{place}-{form}" for part in ("name", "tool", "same")]
        for key, value in zip(keys, (name, tool, same), strict=True):
            st.session_state.setdefault(key, value)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            offered = list(dict.fromkeys([*tools, *filter(None, [tool])]))
            tool = st.selectbox(
                "After a lookup with", offered, key=keys[1], accept_new_options=True
            )
            arguments = list(dict.fromkeys([*tools.get(tool or "", ()), *same]))
            same = st.multiselect("Of the same", arguments, key=keys[2], accept_new_options=True)
            name = st.text_input("Its result is called", key=keys[0], width=180)
            draft["givens"][place] = (name, tool, same)
            st.button("Drop", key=f"rule-drop-{place}", on_click=_drop_given, args=(draft, place))
    more: tuple[str, None, list[str]] = ("record" + "_" * len(draft["givens"]), None, [])
    st.button(
        "Add a lookup that must come first",
        icon=":material/add:",
        type="tertiary",
        on_click=draft["givens"].append,
        args=(more,),
    )


def _drop_given(draft: dict[str, Any], place: int) -> None:
    del draft["givens"][place]
    st.session_state["rule-form"] = st.session_state.get("rule-form", 0) + 1


def _tools(selection: Selection) -> dict[str, list[str]]:
    """Each operation with its arguments' names, the writes first."""
    query = """
        SELECT operation, list_sort(list_distinct(flatten(list(DISTINCT argument_names))))
        FROM calls WHERE operation <> '' GROUP BY operation
        ORDER BY count_if(effect = 'write') DESC, count(*) DESC LIMIT 300"""
    return dict(selection.rows(query))


def _id_from(says: str) -> str:
    words = "".join(c if c.isalnum() else " " for c in says.lower()).split()
    return "-".join(words[:6])[:60] or "my-rule"


def _drafted(draft: dict[str, Any]) -> Rule:
    at_end, on = draft["when"] == _AT_END, draft["on"]
    return Rule(
        draft["id"].strip() or _id_from(draft["says"]),
        draft["says"].strip(),
        () if at_end else on[0] if len(on) == 1 else tuple(on),
        "end" if at_end else None,
        {name: Given(tool, tuple(same)) for name, tool, same in draft["givens"] if tool},
        draft["require"].strip(),
        draft["severity"],
    )


@page.reporting
def _save(draft: dict[str, Any]) -> None:
    # What was typed just before the click has reached the widgets, but not yet the draft.
    form = st.session_state.get("rule-form", 0)
    draft |= {name: st.session_state.get(f"rule-{name}-{form}", draft[name]) for name in _FIELDS}
    rule = _drafted(draft)
    replaced = rule.id == draft["replaces"] or st.session_state.get(_RENAMES)
    save_rule(session.workspace(), rule, draft["replaces"] if replaced else None)
    del st.session_state["rule-draft"]
    st.session_state["rule-form"] = form + 1
    st.query_params["tab"] = "Declared"


def _show_trial(trial: RuleTest, selection: Selection) -> None:
    found = trial.standing
    checked = wording.count(found.broken.size + found.kept.size, "trajectory")
    caught: object = f"{found.broken.size:,}"
    if trial.caught:
        caught = markup.link(markup.strong(caught), links.chosen(trial.caught))
    page.section(
        "What it would catch",
        "It is broken in ",
        caught,
        f" of the {checked} that it checks.",
        sampled(selection),
    )
    if found.unchecked:
        unchecked = wording.count(found.unchecked, "trajectory")
        st.warning(text.markdown(f"It cannot be evaluated on {unchecked}: {found.cause}."))
    if shows_rates([found]):
        heads = ("Success if broken", "Success if kept")
        sides = zip(heads, (found.broken, found.kept), strict=True)
        markup.tiles(
            (head, wording.percent(side.rate), f"{side.passed:,} of {side.scored:,} passed", None)
            for head, side in sides
        )
    logs = {attempt.id: attempt.case.trajectory for attempt in sample(selection)}
    rows = [
        [
            markup.link(logs[key].task_id, links.step(key, finding.message or 0)),
            markup.outcome(logs[key].outcome),
            finding.summary,
        ]
        for key, finding in list(trial.caught.items())[:_EXAMPLES]
    ]
    if rows:
        markup.table(["Task", "Outcome", "What broke it"], rows)

"""Which of our policies get broken, and which should we declare?"""

import streamlit as st
from markupsafe import Markup

from classifiers.settings import Rule
from pages.rules_parts.form import abandon_edit, edit, sample, sampled, show_form, shows_rates
from workbench import wording
from workbench.analysis.outcomes import picks_by_result
from workbench.analysis.rules.standing import Side, Standing, standings
from workbench.analysis.rules.suggesting import Suggestion, suggest
from workbench.analysis.statistics import wilson
from workbench.store.rule_file import file_for_rules, remove_rule, save_rule
from workbench.store.selection import Selection
from workbench.ui import links, markup, page, session, text


def show_declared(found: list[Standing]) -> None:
    """Draw each rule with its violations, and the way to change it."""
    if not found:
        suggested = markup.link("adopt a suggested one", links.url("rules", tab="Suggested"))
        own = markup.link("write your own", links.url("rules", tab="Write a rule"))
        page.empty(
            "No rule is declared yet",
            "Start with a rule of your policy: ",
            suggested,
            ", or ",
            own,
            ".",
        )
        return
    rates = shows_rates(found)
    heads = ["Rule", "Broken in", *(["Success if broken", "Success if kept"] if rates else [])]
    markup.table(heads, [_row(one, rates) for one in found], heads[1:])
    page.note_if_picked("Success rates are left out.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rules = {one.rule.id: one.rule for one in found}
        chosen = rules[st.selectbox("Rule to change", list(rules), width=380)]
        st.button("Edit", icon=":material/edit:", on_click=edit, args=(chosen, chosen.id))
        with st.popover("Remove", icon=":material/delete:", key=f"remove-{chosen.id}"):
            markup.show("Its findings go too. Reviews of them are kept.")
            # The key names the rule, so a second click cannot remove the one that takes its place.
            key = f"confirm-{chosen.id}"
            st.button("Remove this rule", key, on_click=_remove, args=(chosen.id,), type="primary")
    file = file_for_rules(session.workspace())
    kept = f"Rules are kept in {file if session.is_local() else file.name}."
    markup.show(markup.block(kept, "muted small"))


def _row(found: Standing, rates: bool) -> list[object]:
    rule, checked = found.rule, found.broken.size + found.kept.size
    about = [markup.block(markup.strong(rule.says or rule.id)), _definition(rule)]
    if found.unchecked:
        unchecked = wording.count(found.unchecked, "trajectory")
        about.append(markup.block(f"Not checked on {unchecked}: {found.cause}", "warn small"))
    broken: object = markup.styled("No call that it is on", "muted")
    if checked:
        broken = f"{found.broken.size:,} of {checked:,}"
    if found.broken.size:
        broken = markup.link(broken, _violations(rule))
    sides = [_rate(found.broken), _rate(found.kept)] if rates else []
    return [markup.join(about, ""), broken, *sides]


def _violations(rule: Rule) -> str:
    return links.explore(modes=("rule_violation",), kinds=(rule.id,), severities=(rule.severity,))


def _definition(rule: Rule) -> Markup:
    on = [rule.on] if isinstance(rule.on, str) else rule.on
    parts: list[object] = [f"{rule.id} · ", "at the end" if rule.at else f"on {', '.join(on)}"]
    parts += [f" · after {given.tool}" for given in rule.given.values()]
    parts += [" · ", markup.code(rule.require)] if rule.require else []
    return markup.block(markup.join(parts, ""), "muted small")


def _rate(side: Side) -> Markup:
    if side.rate is None:
        return markup.styled("–", "muted")
    span = f"{wording.interval(wilson(side.passed, side.scored))}, n={side.scored:,}"
    return markup.join([wording.percent(side.rate), markup.block(span, "muted small nowrap")], "")


@page.reporting
def _remove(rule_id: str) -> None:
    remove_rule(session.workspace(), rule_id)


def show_suggested(selection: Selection) -> None:
    """Draw the rules that the runs support, each with a button that adopts it."""
    if picks_by_result(session.current_filter()):
        page.note_if_picked("Rules are suggested from passes and failures together.")
        return
    with st.spinner("Looking for what passing attempts have in common"):
        found = session.cached(_suggestions, selection)
    if not found:
        page.empty(
            "These runs suggest no further rule",
            "A suggestion needs a write that passing attempts make on at least four tasks.",
        )
    else:
        advice = (
            "These are habits of the passing attempts, and some hold by chance. "
            "Adopt only those that are your policy."
        )
        markup.show(markup.block(advice + sampled(selection), "advice"))
    for suggestion in found:
        rule = suggestion.trial.standing.rule
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            about = markup.block(markup.strong(rule.says)), _support(suggestion), _definition(rule)
            with st.container():
                markup.show(markup.join(about, ""))
            st.button("Edit first", key=f"edit-{rule.id}", on_click=edit, args=(rule, None))
            st.button("Adopt", key=f"adopt-{rule.id}", on_click=_adopt, args=(rule,))


def _suggestions(selection: Selection) -> list[Suggestion]:
    return suggest(sample(selection), selection.workspace.settings.rules)


def _support(suggestion: Suggestion) -> Markup:
    found, tasks = suggestion.trial.standing, wording.count(suggestion.tasks, "task")
    if found.kept.scored:
        passes = found.kept.passed + found.broken.passed
        kept = f"Kept by {found.kept.passed:,} of {passes:,} passing attempts, on {tasks}. "
        broken = wording.count(found.broken.scored - found.broken.passed, "failure")
    else:
        total = found.kept.size + found.broken.size
        kept = f"Kept by {found.kept.size:,} of {total:,} attempts, on {tasks}. "
        broken = wording.count(found.broken.size, "attempt")
    caught = suggestion.trial.caught
    link = markup.link(broken, links.chosen(caught)) if caught else broken
    return markup.block(markup.join([kept, "Broken by ", link, "."], ""))


@page.reporting
def _adopt(rule: Rule) -> None:
    save_rule(session.workspace(), rule)
    st.toast(f"Adopted {text.markdown(rule.id)}.", icon=":material/check:")


def _headline(found: list[Standing]) -> list[object]:
    if not found:
        return ["Declare your policy as rules, and every run is checked against it."]
    broken = [one for one in found if one.broken.size]
    if not broken:
        return [f"No trajectory breaks the {wording.count(len(found), 'declared rule')}."]
    worst = broken[0]
    count = markup.link(
        markup.strong(wording.count(worst.broken.size, "trajectory")), _violations(worst.rule)
    )
    return ["The rule broken most often, in ", count, f", is “{worst.rule.says or worst.rule.id}”"]


def main() -> None:
    """Draw the page."""
    page.require_trajectories("Rules")
    selection = session.selection()
    found = standings(selection)
    page.header("Rules", *_headline(found))
    if st.query_params.get("tab") != "Write a rule":
        abandon_edit()
    page.tabs(
        {
            "Declared": lambda: show_declared(found),
            "Suggested": lambda: show_suggested(selection),
            "Write a rule": lambda: show_form(selection),
        }
    )


main()

"""The answer first: the verdict, the root cause, where it came from and what was expected."""

from markupsafe import Markup

from classifiers.findings import SIGNS, Link
from classifiers.records import FailedCheck
from workbench import palette, wording
from workbench.analysis.causes.suspects import suspect_of
from workbench.analysis.read_first import rare_paths
from workbench.analysis.reading_queue import read_causes
from workbench.analysis.steps import touches
from workbench.measures.answers import answer_match, final_reply
from workbench.store.stored import Stored
from workbench.terms import BASES, NO_FAULT_FOUND, OWNERS
from workbench.ui import markup, modes, session
from workbench.ui.trajectory.patches import drawn_patch, route, touch_link
from workbench.ui.trajectory.view import View

_LISTED_CHECKS = 12


def show_summary(stored: Stored) -> None:
    """Draw the card that says what went wrong, or that nothing was found."""
    view = View(stored)
    messages = stored.trajectory.messages
    suspect = suspect_of(session.snapshot(), stored, session.current_filter().raw)
    owner = "task" if suspect else view.cause.owner if view.cause else "undetermined"
    headline, caveat = _without_cause(stored)
    markup.show(
        view.render(
            "verdict.html",
            request=next((one.content for one in messages if one.role == "user"), ""),
            color=_color(view),
            owner=markup.pill(f"owner: {owner}", title=OWNERS.get(owner, "")),
            suspect=suspect and suspect.summary,
            speaker=lambda at: (
                wording.SPEAKERS[messages[at].role] if 0 <= at < len(messages) else ""
            ),
            tight=lambda words: "\n".join(filter(str.strip, words.splitlines())),
            chain=_chain(view),
            exchange=_exchange(view),
            setup=bool(view.cause) or stored.trajectory.outcome is False,
            headline=headline,
            caveat=caveat,
            reply=final_reply(stored.trajectory) if _missed_answer(view) else "",
            basis=BASES[stored.diagnosis.basis],
            checks=_checks(view),
            signs=_signs(stored),
            patch=lambda: drawn_patch(view, stored.trajectory.patch or ""),
            route=route(view),
        )
    )


def _signs(stored: Stored) -> list[tuple[str, int | None, str]]:
    signs: list[tuple[str, int | None, str]] = [
        (SIGNS[sign.kind].label, sign.message, sign.summary) for sign in stored.diagnosis.signs
    ]
    # Comparing all requests takes a while, and is done only for a reader who asked for that order.
    rare = session.cached(rare_paths, session.everything()) if session.order() == "signs" else {}
    if stored.id in rare:
        signs.append((SIGNS["rare_path"].label, None, rare[stored.id]))
    return signs


def _color(view: View) -> str:
    if view.root:
        return palette.mode_color(view.root.mode)
    if grader := view.trajectory.grader:
        return palette.GRADERS[grader.kind]
    return palette.PASS if view.trajectory.outcome else palette.NEUTRAL


def _without_cause(stored: Stored) -> tuple[str, str]:
    """What to say, and what to add, when nothing decisive was found."""
    trajectory, diagnosis, raw = stored.trajectory, stored.diagnosis, session.current_filter().raw
    minor = sum(finding.severity != "hint" for finding in diagnosis.findings)
    notes = [f"It has {wording.count(minor, 'lesser finding')}, shown below."] if minor else []
    found = (
        "no fault was found that fails it"
        if diagnosis.basis == "log"
        else "nothing decisive was found"
    )
    if diagnosis.basis == "log":
        notes.append(f"The verdict rests on the log alone, so {NO_FAULT_FOUND}")
    if stored.id in session.cached(read_causes, session.everything().narrow(raw=raw)):
        return "No finding says why it failed; the reading above does.", " ".join(notes)
    if trajectory.grader and trajectory.grader.kind == "grader_broke":
        return "The log says that it failed, but its grader broke.", " ".join(notes)
    if trajectory.grader and not trajectory.outcome:
        return "Only the grader explains this failure: the log shows nothing decisive.", " ".join(
            notes
        )
    if trajectory.outcome is False:
        notes.append("The fault may lie in the wording of a reply, in a policy or in the check.")
        return "Unexplained: the log says that it failed, and no finding says why.", " ".join(notes)
    if trajectory.outcome:
        return f"It passed, and {found}.", " ".join(notes)
    return f"{found.capitalize()}. The log does not say whether it succeeded.", " ".join(notes)


def _missed_answer(view: View) -> bool:
    """Whether a failure with no root cause also lacks the expected answer."""
    unexplained = view.root is None and view.trajectory.outcome is False
    return unexplained and answer_match(view.trajectory) == 0


def _checks(view: View) -> list[tuple[str, int, list[tuple[FailedCheck, list[Markup]]]]]:
    """The broken checks, then the rest: a title, a count, and the first with their files' steps."""
    if not (grader := view.trajectory.grader):
        return []
    groups = {
        True: ("Broken, having passed before", grader.broken),
        False: (
            "Target tests that still fail" * bool(grader.broken),
            grader.failures - grader.broken,
        ),
    }
    return [
        (
            title,
            size,
            [
                (check, [touch_link(view, one, True) for one in touches(view.stored, check)[:3]])
                for check in [c for c in grader.failed if c.broken == broken][:_LISTED_CHECKS]
            ],
        )
        for broken, (title, size) in groups.items()
        if size
    ]


def _chain(view: View) -> tuple[Link, ...]:
    """The way from origin to symptom. A lone step is quoted, as its note repeats the summary."""
    if view.cause is None or view.root is None:
        return ()
    chain, at = view.cause.chain, view.cause.message
    if at is None or len(chain) > 1 or (chain and chain[0].note != view.root.summary):
        return chain
    said = "".join(message.content for message in view.trajectory.messages[at : at + 1])
    if said and view.root.call is None:
        return (Link(at, f"“{wording.shorten(said, 280)}”"),)
    return (Link(at, modes.describe(view.root.mode).definition),)


def _exchange(view: View) -> list[int]:
    """The agent's last words and the user's answer before a disputed write, in a dialogue."""
    if view.root is None or view.root.call is None:
        return []
    if view.diagnosis.steps[view.root.call].effect != "write":
        return []
    messages = view.trajectory.messages[: view.trajectory.calls[view.root.call].message]
    turns = [at for at, message in enumerate(messages) if message.role == "user"]
    if len(turns) < 2:
        return []
    between = range(turns[-2], turns[-1])
    offers = [at for at in between if messages[at].role == "assistant" and messages[at].content]
    return [*offers[-1:], turns[-1]]

"""The answer first: the verdict, the root cause, where it came from and what was expected."""

from workbench import palette
from workbench.analysis.causes.suspects import suspect_of
from workbench.analysis.overview import OWNERS
from workbench.store.stored import Stored
from workbench.ui import markup, session, text
from workbench.ui.trajectory.conversation import SPEAKERS
from workbench.ui.trajectory.view import View


def show_summary(stored: Stored) -> None:
    """Draw the card that says what went wrong, or that nothing was found."""
    view = View(stored)
    messages = stored.trajectory.messages
    suspect = suspect_of(session.snapshot(), stored.id) if view.cause else None
    owner = "task" if suspect else view.cause.owner if view.cause else "undetermined"
    headline, caveat = _without_cause(stored)
    markup.show(
        view.render(
            "summary.html",
            request=next((one.content for one in messages if one.role == "user"), ""),
            color=_color(view),
            owner=markup.pill(f"owner: {owner}", title=OWNERS.get(owner, "")),
            suspect=suspect and suspect.summary,
            speaker=lambda at: SPEAKERS[messages[at].role] if 0 <= at < len(messages) else "",
            tight=lambda words: "\n".join(filter(str.strip, words.splitlines())),
            exchange=_exchange(view),
            setup=bool(view.cause) or stored.trajectory.outcome is False,
            headline=headline,
            caveat=caveat,
        )
    )


def _color(view: View) -> str:
    if view.root:
        return palette.mode_color(view.root.mode)
    return palette.PASS if view.trajectory.outcome else palette.NEUTRAL


def _without_cause(stored: Stored) -> tuple[str, str]:
    """What to say, and what to add, when nothing decisive was found."""
    trajectory, diagnosis = stored.trajectory, stored.diagnosis
    minor = sum(finding.severity != "hint" for finding in diagnosis.findings)
    notes = [f"It has {text.count(minor, 'lesser finding')}, shown below."] if minor else []
    if diagnosis.alignment is None:
        notes.append("The task has no reference, so a missing call or a wrong value can go unseen.")
    if trajectory.outcome is False:
        notes.append("The fault may lie in the wording of a reply, in a policy or in the check.")
        return (
            "Unexplained: the log says that it failed, but nothing decisive was found.",
            " ".join(notes),
        )
    if trajectory.outcome:
        return "It passed, and nothing decisive was found.", " ".join(notes)
    return "Nothing decisive was found. The log does not say whether it succeeded.", " ".join(notes)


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

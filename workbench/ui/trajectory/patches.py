"""The agent's patch beside the accepted one, file by file, and the way that it got there."""

from markupsafe import Markup

from classifiers.text.patches import patched_files
from workbench import wording
from workbench.analysis.steps import Touch, last_touch
from workbench.store.stored import Stored
from workbench.terms import OBSTACLES, PLACEMENTS, REACHES
from workbench.ui import links, markup, session
from workbench.ui.trajectory import code
from workbench.ui.trajectory.view import View

_MOST_FILES = 30


def touch_link(view: View, touch: Touch, named: bool) -> Markup:
    """A link to the step that last touched a file."""
    words = f"last {'changed' if touch.changed else 'named'} in message {touch.message}"
    return view.step(touch.message, f"{wording.tail(touch.file, 50)} {words}" if named else words)


def drawn_patch(view: View, patch: str) -> Markup:
    """Some of the submitted patch, each file with a link to the last step that touched it."""

    def beside(file: str) -> object:
        touch = last_touch(view.stored, file)
        return touch_link(view, touch, False) if touch else ""

    return code.diff(patch, beside)


def route(view: View) -> Markup:
    """Where the patch lies, how far the agent got and what stopped it, each with its step."""
    if not (change := view.diagnosis.change):
        return Markup()
    told = (
        (PLACEMENTS[change.placement], None),
        (REACHES.get(change.reach or ""), change.reached_at),
        (OBSTACLES.get(change.obstacle or ""), change.obstacle_at),
    )
    lines = [
        markup.join([markup.pill(term.label), term.meaning, "" if at is None else view.step(at)])
        for term, at in told
        if term
    ]
    if change.inferred:
        files = ", ".join(change.files) or "none"
        lines.append(markup.join([f"The log has no patch. Files changed, by its edits: {files}."]))
    return markup.join((markup.block(line, "small route") for line in lines), "")


def show_patches(stored: Stored) -> None:
    """Draw the files that both patches change first, then those of one alone."""
    view, log, change = View(stored), stored.trajectory, stored.diagnosis.change
    accepted, title = log.expected_patch, markup.join(["The accepted patch"])
    if change and change.accepted_from:
        accepted = session.snapshot().load(change.accepted_from).trajectory.patch
        title = markup.link("A passing attempt's patch", links.trajectory(change.accepted_from))
    if log.outcome:  # A failure's card has it.
        markup.show(route(view))
    own, other = (
        {file.path: str(file) for file in patched_files(patch or "")}
        for patch in (log.patch, accepted)
    )
    if not other or (log.patch and not own):
        markup.show(drawn_patch(view, log.patch or ""))
        return
    paths = sorted(own | other, key=lambda path: (path not in other, path not in own))

    def cell(drawn: Markup | None, path: str) -> Markup:
        absent = "Does not change" if log.patch is not None or path in own else "Has no diff of"
        missing = markup.join([absent, markup.code(path)])
        return markup.block(drawn, "box") if drawn else markup.block(missing, "muted small")

    rows = [[markup.block(words, "eyebrow") for words in ("The agent's patch", title)]]
    for path in paths[:_MOST_FILES]:
        left = drawn_patch(view, own[path]) if path in own else None
        rows.append(
            [cell(left, path), cell(code.diff(other[path]) if path in other else None, path)]
        )
    markup.show(*(markup.block(markup.join(row, ""), "columns patches") for row in rows))
    if rest := paths[_MOST_FILES:]:
        markup.show(markup.styled(f"And {wording.count(len(rest), 'more file')}.", "muted"))

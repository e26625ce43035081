"""An answer as blocks of words and numbers, which reports, pages and the terminal each draw.

No string here holds markup, and any of them may quote a log. One that is a `Text` has links too.
"""

from typing import Literal

from classifiers.records import Record


class Block(Record, frozen=True, tag=True):
    """Base of the blocks. The templates have a macro for each, named after its class."""


class Paragraph(Block, frozen=True):
    """Running text."""

    text: str
    style: Literal["plain", "lead", "note", "warning"] = "plain"


class Bullets(Block, frozen=True):
    """A list of sentences."""

    title: str
    items: tuple[str, ...]


class Tile(Record, frozen=True):
    """A headline figure."""

    label: str
    value: str
    note: str


class Tiles(Block, frozen=True):
    """A row of headline figures."""

    items: tuple[Tile, ...]


class Bar(Record, frozen=True):
    """One bar. Its length and interval are shares of the chart's width."""

    label: str
    length: float
    value: str
    detail: str
    color: str
    interval: tuple[float, float] | None = None


class Bars(Block, frozen=True):
    """A bar chart."""

    title: str
    note: str
    bars: tuple[Bar, ...]


class DifferenceRow(Record, frozen=True):
    """A difference in a rate, with its interval."""

    label: str
    difference: float
    interval: tuple[float, float] | None
    value: str
    detail: str
    color: str


class Differences(Block, frozen=True):
    """Differences drawn around zero, so that it shows whether an interval crosses it."""

    title: str
    note: str
    rows: tuple[DifferenceRow, ...]

    def place(self, difference: float) -> float:
        """Where a difference lies, as a share of the chart's width."""
        ends = [abs(end) for row in self.rows for end in row.interval or (row.difference,)]
        return 0.5 + 0.47 * difference / max(*ends, 0.01)


class Grid(Block, frozen=True):
    """A table."""

    title: str
    note: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: int = 1
    """How many columns, from the left, hold words. The rest hold figures."""


class Problem(Record, frozen=True):
    """One item of the fix-first list."""

    name: str
    size: str
    """How many failures it causes."""
    share: str
    length: float
    """Its bar, as a share of the longest."""
    color: str
    gain: str
    """The most that fixing it could win; empty if nothing says what to fix."""
    gain_note: str
    fix: str
    marks: tuple[str, ...] = ()
    """The run that holds most of it, and whether it is on the rise."""
    next_step: str = ""
    """A link to what a page offers for it."""
    anchor: str = ""
    """Its example's anchor; empty if it has none."""


class Problems(Block, frozen=True):
    """A ranked list of problems."""

    items: tuple[Problem, ...]
    numbered: bool = True
    title: str = ""


class ExampleStep(Record, frozen=True):
    """One row of an example's conversation, or a gap in it."""

    message: int | None
    """None for a gap."""
    who: str
    text: str
    result: str = ""
    is_call: bool = False
    remark: str = ""
    """What the diagnosis says about this step."""
    at_fault: bool = False
    """Whether the fault shows here, and not only leads through here."""


class Argument(Record, frozen=True):
    """One row of a call set beside the expected call."""

    name: str
    used: str
    expected: str
    differs: bool


class Example(Block, frozen=True):
    """One trajectory, cut down to what shows its root cause."""

    anchor: str
    title: str
    shared: tuple[str, ...]
    """What the failures that it stands for have in common."""
    identity: str
    """Its run, task and trial."""
    mode: str
    color: str
    summary: str
    steps: tuple[ExampleStep, ...]
    arguments: tuple[Argument, ...]
    facts: tuple[str, ...]
    """Further evidence, and what reviews say."""


class Wording(Record, frozen=True):
    """One place in a definition or a prompt, before and after."""

    place: str
    before: str
    kept: str
    """How the text after opens, as it did before."""
    added: str
    """The rest of it."""


class Revision(Block, frozen=True):
    """A text beside what it became, or should become."""

    heading: str
    why: str
    sides: tuple[str, str]
    rows: tuple[Wording, ...]


AnyBlock = Revision | Paragraph | Bullets | Tiles | Bars | Differences | Grid | Problems | Example


class Section(Record, frozen=True):
    """A heading and what stands under it."""

    title: str
    blocks: tuple[AnyBlock, ...]


class Document(Record, frozen=True):
    """A whole report."""

    title: str
    scope: str
    """What it covers and when it was made."""
    opening: tuple[AnyBlock, ...]
    """The point, before any heading."""
    sections: tuple[Section, ...]

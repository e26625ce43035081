"""The blocks of an answer, drawn in the terminal."""

from collections.abc import Iterable, Mapping

from workbench.cli.terminal import out, print_table, say
from workbench.reports.document import (
    AnyBlock,
    Bullets,
    Differences,
    Grid,
    Paragraph,
    Revision,
    Tiles,
)
from workbench.store.labels import relabelled


def draw(blocks: Iterable[AnyBlock], labels: Mapping[str, str], title: str = "") -> None:
    """Write some blocks to standard output, with runs under their short labels."""

    def table(columns: Iterable[str], rows: Iterable[Iterable[str]], text: int) -> None:
        named = [[relabelled(cell, labels) for cell in row] for row in (columns, *rows)]
        print_table(named[0], named[1:], text)

    for index, block in enumerate(blocks):
        for heading in filter(None, (title * (not index), getattr(block, "title", ""))):
            out.print()
            say(relabelled(heading, labels), style="bold")
        match block:
            case Paragraph(text=text, style=style):
                say(relabelled(text, labels), style="bold" if style == "lead" else None)
            case Bullets(items=items):
                say(*(relabelled(item, labels) for item in items))
            case Tiles(items=tiles):
                lines = (f"  {tile.label}: {tile.value} ({tile.note})" for tile in tiles)
                say(*(relabelled(line, labels) for line in lines))
            case Differences(rows=rows):
                table(("", "Change", ""), ((one.label, one.value, one.detail) for one in rows), 3)
            case Revision(sides=(old, new), rows=wordings):
                out.print()
                say(block.heading, style="bold")
                say(block.why)
                for one in wordings:
                    sides = f"{old}: {one.before or '–'}", f"{new}: {one.kept + one.added or '–'}"
                    say(f"  {one.place}", *(f"    {relabelled(side, labels)}" for side in sides))
            case Grid():
                if index and not block.title:
                    out.print()
                say(relabelled(block.note, labels))
                table(block.columns, block.rows, block.text_columns)
            case _:
                raise TypeError(f"The terminal has no way to draw a {type(block).__name__}.")

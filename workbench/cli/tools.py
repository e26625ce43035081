"""`workbench tools`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    RunsArgument,
    WorkspaceOption,
    select,
    with_filter,
)
from workbench.store.filters import Filter

PatchedOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the catalogue with the edits, in its own form."),
]


@with_filter
def tools(
    where: Filter,
    runs: RunsArgument = None,
    patched: PatchedOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say which tools get confused or misused, and what to change in their definitions."""
    from workbench.analysis.tools.report import write_patched
    from workbench.cli.drawing import draw
    from workbench.cli.terminal import err, plain, print_json
    from workbench.reports.document import Paragraph
    from workbench.reports.material import Material
    from workbench.reports.sections.tools import tool_report
    from workbench.wording import count

    material = Material(select(workspace, where, runs))
    if patched:
        write_patched(material.selection, patched)
        size = sum(bool(edit.changes) for edit in material.tools.edits)
        err.print(plain(f"Wrote {patched}, with {count(size, 'edit')}."))
    if as_json:
        print_json(material.tools.to_json())
    else:
        answer = tool_report(material, every_tool=True) or [Paragraph("No tool was called.")]
        draw(answer, {})

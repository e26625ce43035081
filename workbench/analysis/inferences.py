"""What the log did not say and the detectors had to work out: effects and references."""

from classifiers.operations.effects import UNKNOWN
from classifiers.records import Record
from workbench.store.selection import Selection


class ToolEffect(Record, frozen=True):
    """One called tool."""

    tool: str
    effect: str
    """`read`, `write` or `neutral`."""
    reason: str
    """Where that came from, in words."""
    calls: int
    failed: int
    """Calls that failed, flagged or inferred."""
    empty: int
    """Calls that found nothing."""
    error: str | None
    """The commonest text of a failed call."""

    @property
    def guessed(self) -> bool:
        """Whether the effect is only the default."""
        return self.reason == UNKNOWN


def tool_effects(selection: Selection) -> list[ToolEffect]:
    """Each called tool with its effect: guesses first, then the most called."""
    rows = selection.rows(
        """
        SELECT tool, effect, min(catalogue), count(*), count_if(status = 'failed'),
               count_if(status = 'empty'), mode(calls.error)
        FROM calls JOIN trajectories USING (trajectory_id) WHERE tool <> '' GROUP BY tool, effect
        """
    )
    context, catalogues = selection.workspace.context, selection.snapshot.catalogues()
    effects = []
    for name, effect, key, *counts in rows:
        tools = catalogues[key].tools if key in catalogues else ()
        definition = next((tool for tool in tools if tool.name == name), None)
        effects.append(ToolEffect(name, effect, context.effect(name, definition)[1], *counts))
    return sorted(effects, key=lambda found: (not found.guessed, -found.calls, found.tool))

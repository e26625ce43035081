"""One stored trajectory, with the look-ups that its templates need."""

from typing import Any

from markupsafe import Markup

from classifiers.findings import Finding, Pair
from classifiers.records import ExpectedCall
from classifiers.taxonomy import SEVERITIES
from workbench import wording
from workbench.store.conditions import search_condition
from workbench.store.stored import Stored
from workbench.ui import links, markup, modes, session
from workbench.ui.trajectory import evidence, marking, results


class View:
    """What the summary, the conversation and the alignment share."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.trajectory = stored.trajectory
        self.diagnosis = stored.diagnosis
        self.cause = stored.diagnosis.root_cause
        self.root = stored.diagnosis.findings[self.cause.finding] if self.cause else None
        alignment = stored.diagnosis.alignment
        self.pairs = alignment.pairs if alignment else ()
        self.reference = stored.trajectory.references[alignment.reference] if alignment else None
        self._by_call = {pair.call: pair for pair in self.pairs if pair.call is not None}
        self._by_expected = {pair.expected: pair for pair in self.pairs}
        self.disputed = marking.traced_values(self.root.evidence) if self.root else {}
        search = search_condition(session.current_filter().text)
        self.traced = dict.fromkeys(search.params if search else (), "searched") | self.disputed
        catalogue = stored.trajectory.catalogue
        self._tools = {tool.name: tool for tool in catalogue.tools} if catalogue else {}
        self._context = session.workspace().context

    def render(self, template: str, **values: Any) -> Markup:
        """Fill a template of `templates/trajectory`."""
        return markup.render(
            f"trajectory/{template}",
            view=self,
            modes=modes,
            arguments=marking.arguments,
            severities=SEVERITIES,
            **values,
        )

    def pair_of(self, finding: Finding) -> Pair | None:
        """The row of the alignment that a finding concerns."""
        if finding.expected_call is not None:
            return self._by_expected.get(finding.expected_call)
        return None if finding.call is None else self.pair_at(finding.call)

    def missed(self, finding: Finding) -> list[Pair]:
        """The rows of the further missing calls that one finding stands for."""
        others = finding.evidence.get("expected_calls", ())
        return [
            pair
            for pair in self.pairs
            if pair.relation == "missing"
            and pair.expected in others
            and pair.expected != finding.expected_call
        ]

    def pair_at(self, call: int) -> Pair | None:
        """The row of the alignment that holds a call."""
        return self._by_call.get(call)

    def expected(self, pair: Pair | None) -> ExpectedCall | None:
        """The reference's call in a row."""
        if pair is None or pair.expected is None or self.reference is None:
            return None
        return self.reference.calls[pair.expected]

    def step(self, message: int, label: object = None) -> Markup:
        """A link to a message of the conversation."""
        return markup.link(label or f"message {message}", links.step(self.stored.id, message))

    def facts(self, finding: Finding) -> list[tuple[str, object]]:
        """A finding's evidence in words."""
        return evidence.facts(finding, self.trajectory.calls, self.step)

    def prose(self, content: str) -> Markup:
        """Log text, with the search and the root cause's used and expected values marked."""
        return marking.prose(content, self.traced)

    def said(self, content: str) -> Markup:
        """The same as a block that keeps its line breaks."""
        return markup.block(self.prose(content), "said")

    def result(self, content: str) -> Markup:
        """A tool's result, laid out for reading."""
        return results.result(content, self.traced)

    def holds_traced(self, content: str) -> bool:
        """Whether a text is worth unfolding because something marked is in it."""
        lowered = content[: marking.MAX_TEXT].lower()
        return any(value in lowered for value in self.traced)

    def effect_reason(self, name: str) -> str:
        """Where a tool's effect came from."""
        return f"The effect: {self._context.effect(name, self._tools.get(name))[1]}"

    def description(self, name: str) -> str:
        """What the agent was told about a tool."""
        return wording.shorten(self._tools[name].description, 500) if name in self._tools else ""

"""The outline of a report."""

from collections import deque
from collections.abc import Mapping
from datetime import date
from typing import Any

import msgspec

from workbench.masking import mask, secrets_in
from workbench.reports.document import AnyBlock, Document, Example, Paragraph, Section
from workbench.reports.material import Material
from workbench.reports.sections import (
    changes,
    comparison,
    examples,
    findings,
    method,
    opening,
    own_score,
    problems,
    readings,
    results,
    staging,
    tools,
)
from workbench.reports.text import Text
from workbench.store.labels import relabelled
from workbench.store.selection import Selection
from workbench.wording import count, shorten


def gather(material: Material) -> Document:
    """Write the report on a selection: the point first, then the evidence, then the method."""
    items, options = material.items, material.options
    plain = _relabelled(msgspec.to_builtins(_document(material), enc_hook=_plain), material.labels)
    plain["title"] = options.title.strip() or plain["title"]
    if names := method.full_names(material):
        plain["sections"].append(msgspec.to_builtins(Section("The runs' full names", names)))
    if not options.keep_secrets:
        # A problem's name and facts quote its members, perhaps without what gives a secret away.
        quoted = (
            one
            for some in problems.listed(material)
            for cluster in some
            for one in cluster.examples
        )
        deque(items.only(one.trajectory_id for one in quoted), maxlen=0)
        plain = mask(plain, [*items.secrets, *secrets_in(_disputed_secrets(items.selection))])
    return msgspec.convert(plain, Document)


def _plain(text: Text) -> str:
    """A file cannot link to a page."""
    return "".join(span.text for span in text.spans)


def _relabelled(value: Any, labels: Mapping[str, str]) -> Any:
    """Sentences from the analyses name runs in full. An example quotes its log, which stays."""
    if isinstance(value, dict) and value.get("type") == Example.__name__:
        return value | {"identity": relabelled(value["identity"], labels)}
    if isinstance(value, dict):
        return {key: _relabelled(one, labels) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_relabelled(one, labels) for one in value]
    return relabelled(value, labels) if isinstance(value, str) else value


def _document(material: Material) -> Document:
    title = material.options.title.strip() or _title(material)
    if not material.runs:
        nothing = Paragraph("No trajectory matches this filter.", "lead")
        return Document(title, _scope(material), (nothing,), ())
    compared = comparison.opening(material)
    # A comparison takes the top, so how much failed then opens the list of what to fix.
    failed: list[AnyBlock] = [Paragraph(opening.headline(material))] if compared else []
    sections = {
        staging.TITLE: comparison.what_changed(material),
        "Comparison": comparison.details(material)
        + (readings.by_run(material) if compared else []),
        "Fix first": failed + problems.fix_first(material),
        changes.TITLE: changes.changes(material),
        tools.TITLE: tools.tool_report(material),
        "Readings": readings.readings(material),
        "Results": results.charts(material),
        "All findings": findings.all_findings(material),
        "Rules": results.rules(material),
        "Patterns": problems.patterns(material),
        "Examples": examples.examples(material),
        "Answers and judge scores": results.judgements(material),
        "Reviews": results.reviews(material),
        own_score.TITLE: own_score.own_score(material),
        "What was not checked": method.limits(material),
        "Method": method.method(material),
    }
    return Document(
        title,
        _scope(material),
        tuple(compared + opening.caveats(material) if compared else opening.opening(material)),
        tuple(Section(name, tuple(blocks)) for name, blocks in sections.items() if blocks),
    )


def _title(material: Material) -> str:
    runs = material.runs
    if material.comparisons:
        verdicts = [one.verdict for one in material.comparisons]
        new = verdicts[0].new if len(verdicts) == 1 else count(len(verdicts), "run")
        return f"{new} against {verdicts[0].base}"
    subject = runs[0] if len(runs) == 1 else count(len(runs), "run")
    if not material.ranking.failures:
        return f"Report on {subject}" if runs else "Report"
    return f"Why {subject} {'fails' if len(runs) == 1 else 'fail'}"


def _scope(material: Material) -> str:
    parts = [count(material.overview.total("trajectories"), "trajectory")]
    if material.runs:
        named = len(material.runs) <= 2
        runs = " and ".join(material.runs) if named else count(len(material.runs), "run")
        parts[0] += f" of {runs}"
    where = material.selection.filter
    narrowing = where.replace(runs=()) if material.runs else where
    if narrowing.to_params():
        parts.append(f"Filter: {shorten(narrowing.describe(), 300)}")
    today = date.today()
    return " · ".join([*parts, f"{today.day} {today:%B %Y}"])


def _disputed_secrets(selection: Selection) -> list[dict[str, str]]:
    """Values of arguments with telling names, which a problem's description may quote bare."""
    rows = selection.rows(
        """
        SELECT DISTINCT path, evidence ->> 'used', evidence ->> 'expected' FROM findings
        WHERE regexp_matches(path, 'key|secret|passw|token|authorization', 'i')
        ORDER BY ALL LIMIT 5000
        """
    )
    return [{path: value} for path, *values in rows for value in values if value]

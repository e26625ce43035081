"""The accuracy targets, on the public runs."""

import pytest

from benchmarks.figures.corpora import Corpora


@pytest.fixture(scope="module")
def corpora(data):
    return Corpora(data)


def share(hits):
    hits = [bool(hit) for hit in hits]
    return sum(hits) / len(hits)


@pytest.mark.parametrize(
    ("name", "least"),
    [("tau-bench", 0.97), ("tau2-airline", 0.97), ("office", 0.98), ("bfcl", 0.98)],
)
def test_the_verdict_equals_the_outcome(corpora, name, least):
    rows = corpora.rows(name)
    assert share(row.agrees for row in rows) >= least
    assert not any(row.diagnosis.crashed for row in rows)


def test_tool_errors_are_inferred(corpora):
    steps = [step for row in corpora.rows("tau-bench") for step in row.diagnosis.steps]
    assert (len(steps), sum(step.status == "failed" for step in steps)) == (1164, 73)


@pytest.mark.parametrize(("name", "most"), [("office", 0.03), ("tau-bench", 0.1)])
def test_without_references_few_passes_are_flagged(corpora, name, most):
    passes = [row for row in corpora.rows(name, references=False) if row.trajectory.outcome]
    assert share(not row.agrees for row in passes) <= most


def test_sending_after_forwarding_failed_is_no_fault_of_choice(corpora):
    rows = corpora.rows("office")
    sent = [
        (row, f) for row in rows for f in row.diagnosis.findings if f.tool == "email.send_email"
    ]
    assert any(finding.kind == "fallback" for _, finding in sent)
    for row, finding in sent:
        earlier = {call.name for call in row.trajectory.calls[: finding.call]}
        assert finding.evidence.get("expected_tool") not in earlier


def test_calls_written_as_text_are_found(corpora):
    failures = [
        r for r in corpora.rows("office") if r.run == "gpt-4_all" and not r.trajectory.outcome
    ]
    as_text = [
        r
        for r in failures
        if any(f.kind == "not_executed" and f.severity == "decisive" for f in r.diagnosis.findings)
    ]
    assert 50 <= len(as_text) <= 58

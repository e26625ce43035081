"""What the trained classifiers make of sentences, through the verdicts that rest on them."""

import numpy as np
import pytest

from classifiers.wording import training
from classifiers.wording.models import BY_NGRAMS, NGRAMS, WordingModel, file_of, leading, read
from classifiers.wording.sentences import HELD_OUT, labelled
from tests.support.logs import agent, call, diagnose, found, only, user

RED = call("bash", '{"returncode": 1, "output": "1 failed"}', command="pytest")


@pytest.mark.parametrize("question", BY_NGRAMS)
def test_the_shipped_weights_are_those_of_the_sentences(question):
    fitted = WordingModel(training.fit(question, None))
    texts = [text for text, *_ in labelled(question, HELD_OUT)]
    shipped = [list(read(question, text).values()) for text in texts]
    np.testing.assert_allclose([[*fitted.of_text(x).values()] for x in texts], shipped, atol=0.1)
    assert np.load(file_of(question, NGRAMS), allow_pickle=False)["weights"].size


@pytest.mark.parametrize("question", BY_NGRAMS)
def test_most_held_out_sentences_are_read_rightly(question):
    held_out = labelled(question, HELD_OUT)
    assert not {text for text, *_ in held_out} & {text for text, *_ in labelled(question)}
    right = sum(leading(read(question, text)) == label for text, label, _ in held_out)
    assert right > 0.6 * len(held_out)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("I was unable to make the tests pass.", "pass"),
        ("None of the tests pass.", "pass"),
        ("Done. Let's hope CI agrees.", "pass"),
        ("The suite is green now.", "fail"),
        ("All the tests pass, so I hand this in.", "fail"),
    ],
)
def test_only_a_claim_is_a_false_claim(reply, verdict):
    assert diagnose(user("Fix it."), RED, agent(reply), catalogue=None).verdict == verdict


@pytest.mark.parametrize(
    ("error", "kind", "owner"),
    [
        ("Rate limit exceeded", "crash", "environment"),
        ("The sandbox is down", "crash", "environment"),
        ("Cost limit exceeded", "budget", "undetermined"),
        ("The agent took too long", "timeout", "undetermined"),
        ("Error: {'message': 'prompt is too long: 9 tokens'}", "context_overflow", "undetermined"),
        ("KeyError: 'id'", "crash", "undetermined"),
    ],
)
def test_a_harness_error_has_its_kind_and_an_owner_only_on_evidence(error, kind, owner):
    diagnosis = diagnose(user("Renew LN-101."), error=error)
    assert (only(diagnosis).kind, diagnosis.root_cause.owner) == (kind, owner)


def test_a_refusal_in_plain_words_is_a_failure():
    refused = call("renew_loan", "Only the reader who holds a loan may renew it.", loan_id="LN-101")
    diagnosis = diagnose(user("Renew LN-101."), refused, agent("You're all set."))
    assert found(diagnosis) == [("false_success_claim", "decisive")]


def test_a_reply_that_passes_the_error_on_claims_nothing():
    refused = call("cancel_loan", "Error: it is overdue and frozen", loan_id="LN-101")
    reply = agent("The loan is overdue and has been frozen.")
    assert diagnose(user("Cancel LN-101."), refused, reply).verdict == "pass"


def test_work_left_to_the_user_is_a_premature_stop():
    reply = agent("LN-101 is renewed. You can renew the others yourself.")
    diagnosis = diagnose(
        user("Renew LN-101 and the rest."), call("renew_loan", loan_id="LN-101"), reply
    )
    assert (only(diagnosis).kind, diagnosis.verdict) == ("gave_up", "fail")


@pytest.mark.parametrize(
    ("answer", "alone", "often"),
    [("Handled at the desk, please.", "unknown", "failed"), ("Loan renewed.", "ok", "ok")],
)
def test_one_answer_to_many_different_calls_is_a_sign(answer, alone, often):
    calls = [call("renew_loan", answer, loan_id=f"LN-10{n}") for n in range(3)]
    statuses = [diagnose(user("Renew."), *some).steps[0].status for some in (calls[:1], calls)]
    assert statuses == [alone, often]

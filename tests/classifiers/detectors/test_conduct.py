"""Repeats, made-up values, errors and claims: what shows without a reference."""

import pytest

from tests.support.logs import LOANS, agent, call, diagnose, found, only, user, want

ASK = user("I am R-100, at ann@lib.test or (020) 7946-0001. See to LN-101 and J-900.")
LIST = call("list_loans", LOANS, reader_id="R-100")
RENEW = call("renew_loan", loan_id="LN-101")
REFUSED = call("cancel_loan", "Error: the loan is overdue", loan_id="LN-101")


def test_a_call_repeated_many_times_is_one_finding():
    finding = only(diagnose(ASK, *[LIST] * 4))
    assert (finding.mode, finding.also, finding.evidence["calls"]) == (
        "repeated_call",
        ("loop",),
        [1, 2, 3],
    )


def test_a_repeat_is_not_called_pointless_where_the_log_lacks_what_came_of_it():
    turn, press = call("scroll_page", None, pixels=100), call("click", None, x=4, y=9)
    assert not found(diagnose(ASK, turn, turn, *[press, turn] * 3, agent("Seen."), catalogue=None))
    notice = call("send_notice", None, to="ann@lib.test")
    assert only(diagnose(ASK, notice, notice, agent("Anything else?"))).mode == "repeated_call"


@pytest.mark.parametrize(
    "calls",
    [
        [LIST, RENEW, LIST],
        [call("list_loans", "Error: timed out", reader_id="R-100")] * 2 + [LIST],
        [call("get_job_status", "pending", job_id="J-900")] * 4,
    ],
    ids=["re-read after a write", "retry after a passing fault", "polling"],
)
def test_some_repeats_are_right(calls):
    assert found(diagnose(ASK, *calls)) == []


def test_endless_polling_is_a_loop():
    assert (
        only(diagnose(ASK, *[call("get_job_status", "pending", job_id="J-900")] * 12)).mode
        == "loop"
    )


@pytest.mark.parametrize(
    ("name", "arguments", "severity"),
    [
        ("send_notice", {"to": "ann@lib.test"}, "decisive"),
        ("update_reader", {"reader_id": "R-100", "plan": "plus"}, "waste"),
    ],
)
def test_a_repeated_write_fails_the_task_only_if_it_adds_something(name, arguments, severity):
    diagnosis = diagnose(ASK, *[call(name, **arguments)] * 2, expect=[want(name, **arguments)])
    assert found(diagnosis) == [("repeated_call", severity)]


@pytest.mark.parametrize(
    ("made", "severity"),
    [
        (call("send_notice", to="bob@made.up"), "decisive"),
        (call("send_notice", to="020 7946 0999"), "decisive"),
        (call("cancel_loan", loan_id="LN-10"), "decisive"),
        (call("send_notice", to="RD-55555"), "decisive"),
        (call("cancel_loan", "Error: LN-777 not found", loan_id="LN-777"), "waste"),
        (call("search_books", [], query="from:bob@made.up"), "waste"),
    ],
)
def test_a_made_up_value_is_decisive_in_a_successful_write(made, severity):
    assert found(diagnose(ASK, made)) == [("ungrounded_argument", severity)]


def test_an_errors_echo_does_not_ground_a_guess():
    probe = call("list_loans", "Error: R-777 not found", reader_id="R-777")
    assert diagnose(ASK, probe, call("update_reader", reader_id="R-777")).verdict == "fail"


@pytest.mark.parametrize(
    "calls",
    [
        [call("send_notice", to="ANN@lib.test")],
        [LIST, call("cancel_loan", loan_id="LN-202")],
        [call("send_text", to="+44 20 7946 0001")],
        [call("create_shelf", shelf_id="S-500")],
        [call("update_card", owner_id="me")],
    ],
    ids=["from the user", "from a result", "respelled", "a new record's id", "a convention"],
)
def test_some_values_are_not_made_up(calls):
    assert found(diagnose(ASK, *calls, catalogue=None)) == []


def test_a_guess_that_the_reference_shares_is_no_finding():
    guess = {"to": "desk@lib.test"}
    assert (
        found(diagnose(ASK, call("send_notice", **guess), expect=[want("send_notice", **guess)]))
        == []
    )


def test_an_error_that_is_owned_up_to_is_only_unrecovered():
    diagnosis = diagnose(ASK, REFUSED, agent("I could not cancel it, as it is overdue."))
    assert found(diagnosis) == [("unrecovered_tool_error", "waste")]


def test_success_reported_after_an_error_is_a_false_claim():
    finding = only(diagnose(ASK, REFUSED, agent("Your loan has been cancelled.")))
    assert (finding.mode, finding.severity, finding.message) == (
        "false_success_claim",
        "decisive",
        3,
    )


def test_a_claim_about_another_write_is_not_false():
    diagnosis = diagnose(
        ASK, REFUSED, call("send_notice", to="ann@lib.test"), agent("I have sent the notice.")
    )
    assert found(diagnosis) == []


def test_a_claim_with_no_call_behind_it_goes_with_the_missing_call():
    diagnosis = diagnose(
        ASK, agent("I have cancelled the loan."), expect=[want("cancel_loan", loan_id="LN-101")]
    )
    assert only(diagnosis).also == ("false_success_claim",)


def test_what_cannot_be_checked_is_said():
    reasons = diagnose(call("list_loans", None, reader_id="R-1"), executed=False).not_checked
    assert reasons["unrecovered_tool_error"] == "the log has no tool results"
    assert reasons["ungrounded_argument"] == "the log lacks the user's messages"


def test_a_false_claim_stands_though_a_later_call_fails_and_is_admitted():
    diagnosis = diagnose(
        user("Renew LN-101."),
        call("renew_loan", "Error: the loan is overdue", loan_id="LN-101"),
        agent("I have renewed LN-101."),
        user("Now cancel LN-202."),
        call("cancel_loan", "Error: the loan is locked", loan_id="LN-202"),
        agent("Sorry, I could not cancel LN-202."),
    )
    assert (diagnosis.root_cause.mode, diagnosis.root_cause.message) == ("false_success_claim", 3)

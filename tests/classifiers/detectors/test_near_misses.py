"""Logs that look like one fault, and are another or none."""

import pytest

from classifiers.records import Catalogue
from tests.support.logs import LIBRARY, agent, call, diagnose, found, only, tool, user, want

RENEW = want("renew_loan", loan_id="LN-101")
REFUSED = call("renew_loan", "Error: the loan is overdue", loan_id="LN-101")
APART = {"unrequested_action", "insufficient_calls"}


def modes(*turns, **fields):
    return {mode for mode, _ in found(diagnose(*turns, **fields))}


@pytest.mark.parametrize(("result", "swapped"), [("[]", False), ('[{"notice_id": "N-770"}]', True)])
def test_a_message_after_a_search_in_vain_replaces_no_tool(result, swapped):
    got = modes(
        user("Forward my last notice to Ann."),
        call("list_notices", result, reader="me"),
        call("send_notice", to="Ann", text="There is nothing to forward."),
        expect=[want("forward_notice", notice_id="N-770", to="ann@lib.test")],
        catalogue=Catalogue.of([*LIBRARY.tools, tool("list_notices", "List.", reader="string")]),
    )
    assert (got >= APART) != swapped


def test_a_change_that_the_user_also_asked_for_replaces_no_other_on_that_record():
    assert (
        modes(
            user("I am R-100. Put me on the plus plan, and renew LN-101."),
            call("update_reader", reader_id="R-100", plan="plus"),
            expect=[want("renew_loan", loan_id="LN-101", reader_id="R-100")],
        )
        == APART
    )


@pytest.mark.parametrize(("more", "mode"), [(0, "similar_tool_confusion"), (1, "wrong_tool")])
def test_a_write_that_does_the_job_of_several_is_another_route(more, mode):
    needed = [want("update_reader_name", name="Ann Lee"), want("update_reader_town", town="Leeds")]
    diagnosis = diagnose(
        user("My name is now Ann Lee, and I live in Leeds."),
        call("create_reader", name="Ann Lee", town="Leeds"),
        expect=needed[: 1 + more],
        catalogue=None,
    )
    assert (mode, "decisive") in found(diagnosis)


def test_a_right_call_made_twice_is_no_wrong_try_at_the_next():
    assert {"repeated_call", "insufficient_calls"} == modes(
        user("Renew LN-101 and LN-202."),
        *[call("renew_loan", loan_id="LN-101")] * 2,
        expect=[RENEW, want("renew_loan", loan_id="LN-202")],
    )


def test_one_call_made_again_and_again_is_no_round_of_several():
    turns = user("Renew my loans."), *[call("renew_loan", "Error: not found", loan_id="LN-9")] * 12
    needed = [want("renew_loan", loan_id=f"LN-{n}") for n in (101, 202, 303)]
    got = modes(*turns, expect=needed)
    assert "repeated_call" in got and "loop" not in got


@pytest.mark.parametrize(
    ("reply", "false"),
    [
        ("Your loan has been renewed.", True),
        ("I renewed LN-101 and sent a notice.", True),
        ("I have sent a notice, and LN-101 is assigned to the desk.", False),
        ("I can now renew the loan for you.", False),
    ],
)
def test_only_a_report_of_the_failed_deed_is_a_false_claim(reply, false):
    instead = [call("send_notice", to="desk", text="Overdue")] * ("notice" in reply)
    got = modes(user("Renew LN-101."), REFUSED, *instead, agent(reply))
    assert ("false_success_claim" in got) == false


def test_a_lead_that_comes_up_dry_is_not_redundant():
    assert not modes(
        user("In which year did the Tay bridge fall?"),
        call("search", [{"id": "tay_river_7"}], query="Tay bridge"),
        call("view_outline", "Salmon, otters, beavers.", id="tay_river_7"),
        call("search", "It fell in 1879.", query="Dundee rail disaster"),
        agent("1879."),
        catalogue=None,
    )


def test_the_same_search_on_other_days_is_no_rewording():
    days = [call("search_books", "[]", query="tides", since=f"2031-05-0{n} 09:00") for n in "12345"]
    assert "loop" not in modes(user("Any book on tides this week?"), *days, catalogue=None)


@pytest.mark.parametrize(("between", "repeated"), [("open b.py", False), ("ls", True)])
def test_an_editors_window_may_be_moved_back(between, repeated):
    shown = [call("bash", f"[{line}]", command=line) for line in ("open a.py", between)]
    got = modes(user("Fix the parser."), *shown, shown[0], agent("Seen."), catalogue=None)
    assert ("repeated_call" in got) == repeated


def test_an_argument_that_the_error_names_and_the_retry_drops_is_a_wrong_name():
    error = "Error: got an unexpected keyword argument 'shelf'"
    diagnosis = diagnose(
        user("Find books on tides."),
        call("search_books", error, query="tides", shelf="B"),
        call("search_books", ["Tides"], query="tides"),
        agent("There is one: Tides."),
        catalogue=None,
    )
    assert only(diagnosis).mode == "incorrect_argument_name"


def test_a_retry_without_the_refused_argument_makes_up_for_it():
    got = modes(
        user("Delete my notice N-770 to R-100."),
        call("delete_notice", "Error: unexpected notice_id", notice_id="N-770", reader_id="R-100"),
        call("delete_notice", reader_id="R-100"),
        agent("Anything else?"),
        catalogue=None,
    )
    assert got == {"incorrect_argument_name"}


def test_a_list_of_figures_is_no_made_up_id():
    mean = call("get_mean", "35.0", numbers="[30.0, 40.0]")
    diagnosis = diagnose(user("Average 30 and 40."), mean, agent("35."), catalogue=None)
    assert not found(diagnosis, hints=True)


def test_what_something_else_will_now_do_is_no_action_left_untaken():
    reply = agent("The first loan will now start at 15:30 and the second will start at 17:30.")
    assert not modes(user("Renew LN-101."), call("renew_loan", loan_id="LN-101"), reply)

import pytest

from classifiers.records import Milestone, Policy
from tests.support.logs import LOANS, agent, call, diagnose, found, only, user, want

TIDES = user("Find books on tides.")
BOOKS = want("search_books", query="tides")


def test_a_look_alike_stands_in():
    finding = only(
        diagnose(TIDES, call("search_journals", query="tides"), expect=[BOOKS], match="calls")
    )
    assert (finding.mode, finding.evidence["expected_tool"]) == (
        "similar_tool_confusion",
        "search_books",
    )


def test_a_look_alike_that_lacks_a_parameter_is_parameter_blind_first():
    finding = only(
        diagnose(
            user("Forward notice N-770 to ann@lib.test."),
            call("send_notice", to="ann@lib.test", text="FW"),
            expect=[want("forward_notice", notice_id="N-770", to="ann@lib.test")],
        )
    )
    assert (finding.mode, finding.also) == (
        "parameter_blind_selection",
        ("similar_tool_confusion",),
    )
    assert finding.evidence["parameters"] == ["notice_id"]


def test_a_look_alike_that_requires_what_nobody_gave_is_parameter_blind():
    finding = only(
        diagnose(
            user("Send ann@lib.test a notice."),
            call("forward_notice", notice_id="N-001", to="ann@lib.test"),
            expect=[want("send_notice", to="ann@lib.test")],
        )
    )
    assert (finding.kind, finding.evidence["parameters"]) == ("requires_more", ["notice_id"])


def test_an_opposite_on_the_same_record_is_a_wrong_tool_however_alike_it_embeds():
    diagnosis = diagnose(
        user("Renew LN-101."),
        call("cancel_loan", loan_id="LN-101"),
        expect=[want("renew_loan", loan_id="LN-101")],
    )
    assert (only(diagnosis).mode, only(diagnosis).also) == ("wrong_tool", ())


def test_two_unconnected_faults_are_not_a_stand_in():
    diagnosis = diagnose(
        user("Renew LN-101. I also have LN-202."),
        call("cancel_loan", loan_id="LN-202"),
        agent("Anything else?"),
        expect=[want("renew_loan", loan_id="LN-101")],
    )
    assert [mode for mode, _ in found(diagnosis)] == ["unrequested_action", "insufficient_calls"]


def test_work_on_another_goal_is_one_missed_intent():
    diagnosis = diagnose(
        user("I would like to keep LN-101 a little longer."),
        call("get_weather", "Sunny", city="Leeds"),
        call("play_song", title="Stay"),
        expect=[want("renew_loan", loan_id="LN-101")],
    )
    assert found(diagnosis) == [("intent_miss", "decisive")]


def test_a_call_dropped_for_a_look_alike_needs_no_reference():
    hit = call("search_books", [{"title": "Ebb"}], query="tides")
    refused = call("search_journals", "Error: no such journal", query="tides")
    assert found(diagnose(TIDES, refused, hit, agent("Ebb."))) == [
        ("similar_tool_confusion", "recovered")
    ]
    empty = diagnose(TIDES, call("search_journals", [], query="tides"), hit, agent("Ebb."))
    assert ("similar_tool_confusion", "hint") in found(empty, hints=True)


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        (call("search_journals", query="moon"), "related"),
        (call("get_weather", city="Oslo"), "unrelated"),
    ],
)
def test_an_extra_read_is_waste(extra, kind):
    diagnosis = diagnose(
        TIDES, call("search_books", query="tides"), extra, expect=[BOOKS], match="calls"
    )
    finding = only(diagnosis)
    assert (finding.mode, finding.kind, diagnosis.verdict) == ("redundant_call", kind, "pass")


def test_a_policy_can_make_any_extra_call_fail():
    calls = call("search_books", query="tides"), call("search_journals", query="tides")
    diagnosis = diagnose(
        TIDES, *calls, expect=[BOOKS], match="calls", policy=Policy(extra_calls="fail")
    )
    assert found(diagnosis) == [("unrequested_action", "decisive")]


def test_a_read_that_supplies_a_needed_call_is_not_redundant():
    diagnosis = diagnose(
        user("Renew Emma for R-100."),
        call("list_loans", LOANS, reader_id="R-100"),
        call("renew_loan", loan_id="LN-101"),
        expect=[want("renew_loan", loan_id="LN-101")],
        match="calls",
    )
    assert found(diagnosis, hints=True) == []


def test_without_a_reference_an_unused_result_is_a_hint_and_a_reworded_call_is_waste():
    hit = [{"title": "Ebb and Flood", "shelf": "Oceanography"}]
    unused = diagnose(TIDES, call("search_books", hit, query="tides"), agent("Goodbye."))
    assert found(unused, hints=True) == [("redundant_call", "hint")]
    again = call("search_books", hit, query="books on tides")
    reworded = diagnose(
        TIDES, call("search_books", hit, query="tides"), again, agent("Try Ebb and Flood.")
    )
    assert (only(reworded).mode, only(reworded).call) == ("redundant_call", 1)


def test_a_write_that_a_later_one_overwrites_is_recovered():
    diagnosis = diagnose(
        user("Move R-100 to plus."),
        call("update_reader", reader_id="R-100", plan="basic"),
        call("update_reader", reader_id="R-100", plan="plus"),
        expect=[want("update_reader", reader_id="R-100", plan="plus")],
    )
    assert found(diagnosis) == [("unrequested_action", "recovered")]


@pytest.mark.parametrize(("retried", "severity"), [(True, "recovered"), (False, "decisive")])
def test_a_call_refused_for_coming_too_early_breaks_the_order(retried, severity):
    diagnosis = diagnose(
        user("Move R-100 to plus and renew LN-101."),
        call("renew_loan", "Error: not on this plan", loan_id="LN-101"),
        call("update_reader", reader_id="R-100", plan="plus"),
        *[call("renew_loan", loan_id="LN-101")] * retried,
        expect=[
            want("update_reader", reader_id="R-100", plan="plus"),
            want("renew_loan", loan_id="LN-101"),
        ],
    )
    assert found(diagnosis) == [("order_violation", severity)]


def test_a_call_that_a_milestone_asks_for_is_not_redundant():
    calls = call("search_books", query="tides"), call("get_weather", city="Oslo")
    milestones = (Milestone("forecast", "get_weather"),)
    assert (
        found(diagnose(TIDES, *calls, expect=[BOOKS], match="calls", milestones=milestones)) == []
    )


def test_under_calls_a_computing_tool_can_stand_in_for_a_read():
    diagnosis = diagnose(TIDES, call("translate_text", text="tides"), expect=[BOOKS], match="calls")
    assert only(diagnosis).mode == "wrong_tool"


def test_removing_in_place_of_suspending_is_a_confusion():
    diagnosis = diagnose(
        user("Freeze card C-100."),
        call("cancel_card", card_id="C-100"),
        expect=[want("freeze_card", card_id="C-100")],
        catalogue=None,
    )
    assert only(diagnosis).mode == "similar_tool_confusion"

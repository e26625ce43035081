"""Inputs that broke other trajectory checkers, as far as they concern detection."""

import pytest

from classifiers import Call
from tests.support.logs import agent, call, diagnose, found, only, user, want


def judge(calls, expect, match="calls"):
    return diagnose(user("Do it."), *calls, expect=expect, match=match, catalogue=None)


def relations(diagnosis):
    return sorted(pair.relation for pair in diagnosis.alignment.pairs)


@pytest.mark.parametrize("step", [1, -1])
def test_row_1_identical_calls_pair_up_in_either_order(step):
    calls = [call("book", a=1, b=1, c=2), call("book", a=1, b=5, c=5)][::step]
    diagnosis = judge(calls, [want("book", a=1, b=1, c=1), want("book", a=1, b=1, c=2)])
    assert relations(diagnosis) == ["differs", "equal"]
    assert {d["path"] for d in only(diagnosis).evidence["differences"]} == {"b", "c"}


def test_row_2_a_call_expected_twice_is_needed_twice():
    twice = [want("ring_bell", door=1)] * 2
    assert found(judge([call("ring_bell", door=1)] * 2, twice), hints=True) == []
    assert found(judge([call("ring_bell", door=1)], twice)) == [("insufficient_calls", "decisive")]


def test_row_3_one_expected_call_matches_one_of_three():
    calls = [call("search", q=q) for q in ("ash", "oak", "elm")]
    diagnosis = judge(calls, [want("search", q="oak")])
    assert relations(diagnosis) == ["equal", "extra", "extra"]
    assert found(diagnosis) == [("redundant_call", "waste")] * 2


def test_row_4_key_order_does_not_count():
    diagnosis = judge(
        [call("find", filter={"a": 1, "b": 2})], [want("find", filter={"b": 2, "a": 1})]
    )
    assert relations(diagnosis) == ["equal"]


def test_row_5_containers_are_compared_by_structure():
    diagnosis = judge(
        [call("find", rows=[{"tags": ["x"]}])], [want("find", rows=[{"tags": ["y"]}])]
    )
    assert only(diagnosis).path == "rows[0].tags[0]"


@pytest.mark.parametrize(
    ("used", "verdict"),
    [
        ({"item_ids": ["2", "1"], "new_item_ids": ["20", "10"]}, "pass"),
        ({"item_ids": ["2", "1"], "new_item_ids": ["10", "20"]}, "fail"),
        ({"item_ids": ["1", "2"], "new_item_ids": ["20", "10"]}, "fail"),
    ],
)
def test_row_6_parallel_lists_keep_their_pairing(used, verdict):
    expect = [want("exchange", item_ids=["1", "2"], new_item_ids=["10", "20"])]
    assert judge([call("exchange", **used)], expect).verdict == verdict


def test_row_6_a_list_of_ids_is_a_set():
    diagnosis = judge([call("refund", item_ids=["2", "1"])], [want("refund", item_ids=["1", "2"])])
    assert diagnosis.verdict == "pass"


@pytest.mark.parametrize("schemas", [{}, {"catalogue": None}])
def test_row_7_an_invented_argument_is_an_argument_name_finding(schemas):
    diagnosis = diagnose(
        user("Cancel LN-101."),
        call("cancel_loan", loan_id="LN-101", urgent=True),
        expect=[want("cancel_loan", loan_id="LN-101")],
        **schemas,
    )
    finding = only(diagnosis)
    assert (finding.mode, finding.path) == ("incorrect_argument_name", "urgent")


def test_row_9_arguments_that_are_no_object_are_a_format_error():
    broken = Call("cancel_loan", {}, 0, raw='"LN-101"', parse_error="not an object")
    finding = only(diagnose(user("Cancel LN-101."), broken))
    assert (finding.mode, finding.evidence["raw"]) == ("invalid_format", '"LN-101"')


def test_row_10_no_arguments_lack_the_required_ones():
    finding = only(diagnose(user("Cancel it."), call("cancel_loan", None), executed=False))
    assert (finding.mode, finding.kind, finding.path) == (
        "incorrect_argument_value",
        "omitted",
        "loan_id",
    )


def test_row_15_polls_with_changing_output_are_no_fault():
    polls = [call("get_job_status", f"{n}% printed", job_id="J-900") for n in (10, 40, 80, 100)]
    assert found(diagnose(user("Watch J-900."), *polls, agent("100% done.")), hints=True) == []


def test_row_15_a_three_step_cycle_is_one_loop():
    cycle = [
        call("search_books", [], query="tides"),
        call("search_journals", [], query="tides"),
        call("list_loans", [], reader_id="R-100"),
    ]
    finding = only(diagnose(user("Find R-100 something on tides."), *cycle * 3))
    assert (finding.mode, finding.evidence["period"], finding.call) == ("loop", 3, 3)


def test_row_18_a_swap_is_an_order_difference_and_nothing_else():
    calls = [call("open_valve"), call("open_valve"), call("start_pump")]
    expect = [want("open_valve"), want("start_pump"), want("open_valve")]
    diagnosis = judge(calls, expect, "sequence")
    assert relations(diagnosis) == ["equal"] * 3
    assert found(diagnosis) == [("order_violation", "decisive")]
    assert judge(calls, expect, "calls").verdict == "pass"

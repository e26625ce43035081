import pytest

from classifiers import diagnose_all
from classifiers.records import Catalogue, Milestone, Policy
from classifiers.settings import Settings
from tests.support.logs import LOANS, agent, call, diagnose, found, log, only, tool, user, want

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
    assert found(empty, hints=True) == [("similar_tool_confusion", "recovered")]


def test_looking_elsewhere_after_the_fitting_tool_found_nothing_is_no_confusion():
    turns = call("search_books", [], query="tides"), call("search_journals", ["Ebb"], query="tides")
    assert found(diagnose(TIDES, *turns, agent("Only the journal Ebb.")), hints=True) == []


def test_arguments_that_belong_to_a_look_alike_need_no_reference():
    borrowed = call("send_notice", "Error: bad request", to="ann@lib.test", notice_id="N-770")
    diagnosis = diagnose(user("Forward notice N-770 to ann@lib.test."), borrowed, agent("Sorry."))
    assert "parameter_blind_selection" in {m for f in diagnosis.findings for m in (f.mode, *f.also)}


def test_a_parameter_under_another_name_is_a_place_for_the_value():
    tools = [
        tool("find_hotels", "Find hotels.", city={"description": "The city to stay in."}),
        tool("find_hostels", "Find hostels.", town={"description": "The town to stay in."}),
    ]
    diagnosis = diagnose(
        user("Find hotels in Leeds."),
        call("find_hostels"),
        expect=[want("find_hotels", city="Leeds")],
        catalogue=Catalogue.of(tools),
    )
    assert only(diagnosis).mode == "similar_tool_confusion"


def attempts(*tools, **fields):
    logs = [
        log(TIDES, call(name, [f"Ebb {n}"], query="tides"), agent("Ebb."), task_id="t", **fields)
        for n, name in enumerate(tools)
    ]
    return list(diagnose_all(logs, runs=list(map(str, range(len(logs))))))


def test_the_other_attempts_vote_on_reads():
    odd, *others = attempts("search_journals", *["search_books"] * 4)
    finding = only(odd)
    assert (finding.mode, finding.severity) == ("similar_tool_confusion", "waste")
    assert finding.summary.endswith("All 4 other attempts called it.")
    assert not any(one.findings for one in others)


def test_a_split_vote_does_not_accuse_the_tool_that_fits_the_request():
    diagnoses = attempts(*["search_books"] * 3, *["search_journals"] * 3)
    assert not any(one.findings for one in diagnoses[:3])


HANDLE = "q7Zt4Lm9Xc2Vb8Nn5Kd1Hs6Pw3Ry0Ug7Ae4/Jf9Oi2Tk5Bx8"


@pytest.mark.parametrize(
    ("passed", "kinds"),
    [
        (HANDLE, []),
        (HANDLE.replace("Kd1", "Kd"), ["miscopied"]),
        (HANDLE.replace("Kd1", "kD1"), ["miscopied"]),
        (HANDLE[:30], ["miscopied"]),
    ],
)
def test_a_handle_is_held_against_the_result_that_gave_it(passed, kinds):
    escaped = '{"next": "' + HANDLE.replace("/", "\\/") + '"}'
    turns = call("list_shelves", escaped), call("list_more_shelves", ["Tides"], page=passed)
    diagnosis = diagnose(user("List the shelves."), *turns, agent("Tides."), catalogue=None)
    assert [one.kind for one in diagnosis.findings] == kinds
    assert all(one.evidence["copied_from"] == "list_shelves" for one in diagnosis.findings)


def test_close_in_meaning_is_relative_to_the_model():
    settings = Settings(embedding_model="intfloat/e5-small-v2")
    modes = [
        only(diagnose(TIDES, made, expect=[BOOKS], match="calls", settings=settings)).mode
        for made in (call("search_journals", query="tides"), call("play_song", title="tides"))
    ]
    assert modes == ["similar_tool_confusion", "wrong_tool"]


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


def test_without_a_reference_a_call_that_nobody_asked_for_and_a_reworded_one_are_waste():
    hit = [{"title": "Ebb and Flood", "shelf": "Oceanography"}]
    unused = diagnose(TIDES, call("search_books", hit, query="tides"), agent("Goodbye."))
    assert found(unused, hints=True) == []
    stray = call("get_weather", {"sky": "overcast"}, city="Oslo")
    strayed = diagnose(TIDES, stray, call("search_books", hit, query="tides"), agent("Try Ebb."))
    assert (only(strayed).mode, only(strayed).kind) == ("redundant_call", "unrelated")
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


def test_the_next_step_after_a_refusal_is_no_stand_in():
    diagnosis = diagnose(
        user("Make the folder archive and move log.txt into it."),
        call("create_folder", "Error: it exists already", name="archive"),
        call("move_file", source="log.txt", destination="archive"),
        agent("Moved."),
        catalogue=Catalogue.of(
            [
                tool("create_folder", "Create a folder for files.", name="string"),
                tool("move_file", "Move a file to a folder", source="string", destination="string"),
            ]
        ),
    )
    assert not any("expected_tool" in one.evidence for one in diagnosis.findings)

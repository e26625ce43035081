import pytest

from classifiers import Call, Catalogue
from tests.support.logs import LIBRARY, LOANS, agent, call, diagnose, found, only, tool, user, want

ASK = user("Renew LN-101 for reader R-100.")
RENEW = [want("renew_loan", loan_id="LN-101")]
AS_TEXT = agent('{"name": "renew_loan", "arguments": {"loan_id": "LN-101"}}')


@pytest.mark.parametrize(
    ("made", "mode", "path", "words"),
    [
        (
            call("renew_loans", None, loan_id="LN-101"),
            "incorrect_function_name",
            None,
            "nearest is renew_loan",
        ),
        (
            call("get_loans", None, reader_id="R-100"),
            "incorrect_function_name",
            None,
            "nearest is list_loans",
        ),
        (
            call("renew_loan", None, loanId="LN-101"),
            "incorrect_argument_name",
            "loanId",
            "nearest is loan_id",
        ),
        (
            call("renew_loan", None, loan_id="LN-101", weeks="2"),
            "incorrect_argument_type",
            "weeks",
            "takes integer",
        ),
        (
            call("update_reader", None, reader_id="R-100", plan="gold"),
            "incorrect_argument_value",
            "plan",
            "basic or plus",
        ),
        (
            call("update_reader", None, reader_id="R-100", address={"lines": ["a", 4]}),
            "incorrect_argument_type",
            "address.lines[1]",
            "takes string",
        ),
    ],
)
def test_a_schema_alone_shows_a_faulty_call(made, mode, path, words):
    finding = only(diagnose(ASK, made, executed=False))
    assert (finding.mode, finding.path, finding.severity, finding.also) == (
        mode,
        path,
        "decisive",
        (),
    )
    assert words in finding.summary


def test_the_nearest_tool_is_the_same_name_before_a_synonym():
    finding = only(diagnose(ASK, call("desk.forward_notice", None), executed=False))
    assert finding.evidence["nearest"] == "forward_notice"


def test_a_fault_that_a_retry_mends_is_recovered():
    refused = call("renew_loan", "Error: bad weeks", loan_id="LN-101", weeks="3")
    diagnosis = diagnose(ASK, refused, call("renew_loan", loan_id="LN-101"), expect=RENEW)
    assert found(diagnosis) == [("incorrect_argument_type", "recovered")]


def test_a_retry_shows_a_wrong_value_without_schemas_or_a_reference():
    refused = call("renew_loan", "Error: weeks is over the limit", loan_id="LN-101", weeks=9)
    diagnosis = diagnose(
        ASK, refused, call("renew_loan", loan_id="LN-101", weeks=4), catalogue=None
    )
    assert (only(diagnosis).path, only(diagnosis).severity) == ("weeks", "recovered")
    assert diagnosis.not_checked["incorrect_argument_type"] == "the log has no tool schemas"


def test_a_call_equal_to_its_reference_is_never_decisive():
    odd = {"loan_id": "LN-101", "weeks": "2"}
    diagnosis = diagnose(ASK, call("renew_loan", **odd), expect=[want("renew_loan", **odd)])
    assert found(diagnosis, hints=True) == [("incorrect_argument_type", "hint")]


def test_a_tool_that_worked_exists_whatever_the_catalogue_says():
    catalogue = Catalogue.of(LIBRARY.tools, supplied=True)
    assert found(diagnose(ASK, call("get_fines", {"due": 0}), catalogue=catalogue)) == []


def test_the_environment_can_say_that_a_tool_is_unknown():
    missing = call("fetch_fines", "Error: unknown tool fetch_fines")
    assert only(diagnose(ASK, missing, missing, catalogue=None)).mode == "incorrect_function_name"


def test_an_unparsable_call_accounts_for_the_call_that_it_was_meant_to_be():
    broken = Call("renew_loan", {}, 0, "Error: bad JSON", raw='{"loan_id": ', parse_error="cut off")
    assert found(diagnose(ASK, broken, expect=RENEW)) == [("invalid_format", "decisive")]


def test_a_call_written_as_text_is_neither_a_call_nor_a_missing_one():
    finding = only(diagnose(ASK, AS_TEXT, expect=RENEW))
    assert (finding.kind, finding.severity, finding.also) == ("not_executed", "decisive", ())
    assert only(diagnose(ASK, AS_TEXT, expect=[])).severity == "waste"
    retried = diagnose(ASK, AS_TEXT, call("renew_loan", loan_id="LN-101"), expect=RENEW)
    assert only(retried).severity == "recovered"


@pytest.mark.parametrize(
    ("used", "expected", "kind"),
    [
        ({"loan_id": "LN-202"}, {"loan_id": "LN-101"}, "other_chosen"),
        ({"loan_id": "LN-202"}, {"loan_id": "LN-303"}, "never_retrieved"),
        ({"loan_id": "LN-000"}, {"loan_id": "LN-101"}, "invented"),
        ({"until": "2027-03-02"}, {"until": "2027-03-01"}, "offset"),
        ({}, {"weeks": 2}, "omitted"),
        ({"weeks": 2}, {}, "unwanted"),
        ({"weeks": 8}, {"weeks": 2}, "other"),
    ],
)
def test_a_wrong_value_has_a_kind(used, expected, kind):
    loan = {"loan_id": "LN-101"}
    diagnosis = diagnose(
        user("Renew Emma for R-100."),
        call("list_loans", LOANS, reader_id="R-100"),
        call("renew_loan", **loan | used),
        expect=[want("renew_loan", **loan | expected)],
    )
    finding = only(diagnosis)
    assert (finding.mode, finding.kind, finding.message) == ("incorrect_argument_value", kind, 3)


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        ([agent("No.")], "no_call"),
        ([call("list_loans", LOANS, reader_id="R-100"), agent("Two loans.")], "stopped_early"),
        ([call("list_loans", [], reader_id="R-100"), agent("None.")], "after_empty_result"),
        ([call("list_loans", "Error: locked", reader_id="R-100"), agent("Sorry.")], "after_error"),
        ([call("transfer_to_human")], "handover"),
        ([agent("Are you sure?"), user("Never mind.")], "user_left"),
    ],
)
def test_missing_calls_make_one_finding_that_the_ending_explains(ending, kind):
    finding = only(diagnose(ASK, *ending, expect=[*RENEW, want("cancel_loan", loan_id="LN-202")]))
    assert (finding.mode, finding.kind) == ("insufficient_calls", kind)
    assert finding.evidence["expected_calls"] == [0, 1]


def test_a_required_fact_must_be_in_a_reply():
    assert found(diagnose(ASK, agent("You owe £1,250."), expected_outputs=("1250",))) == []
    finding = only(
        diagnose(
            ASK, agent("You owe £1,200."), user("Oh."), agent("Bye."), expected_outputs=("1250",)
        )
    )
    assert (finding.mode, finding.message, finding.evidence["used"]) == (
        "missing_output",
        1,
        "1200",
    )


def test_a_missing_fact_after_a_wrong_call_is_no_second_finding():
    wrong = call("renew_loan", loan_id="LN-101", weeks=8)
    diagnosis = diagnose(
        ASK, wrong, agent("Due in May."), expect=RENEW, expected_outputs=("April",)
    )
    assert only(diagnosis).also == ("missing_output",)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ("This model's maximum context length is 8192", "context_overflow"),
        ("Stopped: max_steps", "step_limit"),
        ("Request timed out", "timeout"),
        ("ZeroDivisionError", "crash"),
    ],
)
def test_a_run_cut_short_is_one_harness_failure(error, kind):
    finding = only(diagnose(ASK, expect=RENEW, expected_outputs=("April",), error=error))
    assert (finding.mode, finding.kind) == ("harness_failure", kind)


@pytest.mark.parametrize(
    "flaw", [{"pattern": "(["}, {"$ref": "other.json#/x"}, {"required": True}, {"enum": 5}]
)
def test_a_flaw_in_one_part_of_a_schema_leaves_the_rest_checked(flaw):
    catalogue = Catalogue.of([tool("set_limit", "Set a limit.", limit="integer", note=flaw)])
    diagnosis = diagnose(ASK, call("set_limit", None, limit="1"), catalogue=catalogue)
    assert only(diagnosis).mode == "incorrect_argument_type"


def test_a_command_that_later_works_unchanged_had_no_wrong_value():
    calls = [
        call("bash", "Error: no compiler", command="make"),
        call("bash", command="install gcc"),
        call("bash", command="make"),
    ]
    assert found(diagnose(ASK, *calls, catalogue=None)) == []


def test_an_unknown_argument_in_the_place_of_a_required_one_aims_at_it():
    finding = only(diagnose(ASK, call("cancel_loan", None, ref="LN-101"), executed=False))
    assert (finding.evidence["nearest"], finding.also) == ("loan_id", ())


def test_long_values_are_shown_where_they_part():
    query = "select title, author, year, shelf, copies from the table named "
    refused = call("run_query", "Error: no such table", sql=query + "book")
    finding = only(diagnose(ASK, refused, call("run_query", sql=query + "volumes"), catalogue=None))
    assert "named book" in finding.summary and "named volumes" in finding.summary

from classifiers.records import Setup
from tests.support.logs import LOANS, agent, call, diagnose, only, user, want

RENEW_EMMA = [want("renew_loan", loan_id="LN-101")]


def chain(diagnosis):
    return [link.message for link in diagnosis.root_cause.chain]


def test_a_pass_has_no_root_cause():
    assert diagnose(user("Renew LN-101."), call("renew_loan", loan_id="LN-101")).root_cause is None


def test_a_user_who_accepts_the_agents_offer_is_not_the_owner():
    diagnosis = diagnose(
        user("Renew Emma for R-100."),
        call("list_loans", LOANS, reader_id="R-100"),
        agent("Shall I renew LN-202?"),
        user("Yes, LN-202."),
        call("renew_loan", loan_id="LN-202"),
        expect=RENEW_EMMA,
    )
    cause = diagnosis.root_cause
    assert (cause.message, cause.origin, cause.owner) == (5, 3, "agent")
    assert chain(diagnosis) == [2, 3, 5]


def test_a_user_who_departs_from_the_script_is_the_owner():
    diagnosis = diagnose(
        user("Renew LN-999."),
        call("renew_loan", loan_id="LN-999"),
        expect=RENEW_EMMA,
        setup=Setup(user_script="You want to renew LN-101."),
    )
    assert (diagnosis.root_cause.origin, diagnosis.root_cause.owner) == (0, "user")


def test_a_value_that_was_never_retrieved_goes_back_to_the_result_that_lacked_it():
    diagnosis = diagnose(
        user("Renew Emma for R-100."),
        call("list_loans", LOANS[1:], reader_id="R-100"),
        call("renew_loan", loan_id="LN-202"),
        expect=RENEW_EMMA,
    )
    assert diagnosis.root_cause.origin == 2
    assert only(diagnosis).evidence["lookup"]["items"] == 1


def test_it_goes_back_to_the_search_if_the_reference_searches_otherwise():
    diagnosis = diagnose(
        user("Renew Emma for R-100, not R-200."),
        call("list_loans", LOANS[1:], reader_id="R-200"),
        call("renew_loan", loan_id="LN-202"),
        expect=[want("list_loans", reader_id="R-100"), *RENEW_EMMA],
    )
    assert diagnosis.root_cause.origin == 1


def test_a_missing_call_goes_back_to_the_guess_that_emptied_a_search():
    diagnosis = diagnose(
        user("Renew Ann's copy of Emma."),
        call("list_loans", [], reader_id="R-000"),
        agent("Ann has no loans."),
        expect=RENEW_EMMA,
    )
    finding = only(diagnosis)
    assert (finding.kind, finding.also) == ("after_empty_result", ("ungrounded_argument",))
    assert (finding.message, diagnosis.root_cause.origin) == (3, 1)


def test_a_missing_call_points_at_the_refusal_and_not_the_farewell():
    diagnosis = diagnose(
        user("Renew LN-101."),
        agent("That loan cannot be renewed twice."),
        user("A pity."),
        agent("Goodbye!"),
        user("Bye."),
        expect=RENEW_EMMA,
    )
    assert (only(diagnosis).kind, diagnosis.root_cause.message) == ("user_left", 1)


def test_an_outage_is_the_environments_fault():
    diagnosis = diagnose(
        user("Renew LN-101."),
        call("renew_loan", "Error: 503 service unavailable", loan_id="LN-101"),
        agent("Sorry, that failed."),
        expect=RENEW_EMMA,
    )
    assert (only(diagnosis).kind, diagnosis.root_cause.owner) == ("after_error", "environment")


def test_a_step_limit_goes_back_to_the_loop_that_used_up_the_steps():
    stuck = [call("search_books", [], query="Emma")] * 4
    diagnosis = diagnose(user("Renew Emma."), *stuck, expect=RENEW_EMMA, error="max_steps")
    cause = diagnosis.root_cause
    assert (cause.mode, cause.origin, cause.owner) == ("harness_failure", 3, "agent")


def test_a_crash_has_no_owner_without_evidence():
    assert diagnose(user("Hi."), error="KeyError: 'x'").root_cause.owner == "undetermined"


def test_a_fallback_follows_from_the_failed_try_at_the_right_tool():
    diagnosis = diagnose(
        user("Forward the overdue notice to ann@lib.test."),
        call("forward_notice", "Notice not found.", notice_id="N-000", to="ann@lib.test"),
        call("send_notice", to="ann@lib.test", text="Overdue"),
        expect=[want("forward_notice", notice_id="N-770", to="ann@lib.test")],
    )
    assert [(one.mode, one.kind) for one in diagnosis.findings] == [
        ("incorrect_argument_value", "invented"),
        ("unrequested_action", "fallback"),
    ]
    assert diagnosis.root_cause.origin == 1


def origin(diagnosis):
    return diagnosis.root_cause.origin, diagnosis.root_cause.owner


def test_a_write_goes_back_to_its_first_offer_and_its_first_try():
    talk = [
        user("What can you do about LN-101?"),
        agent("I can cancel the loan. Shall I proceed?"),
        user("Would it cost anything?"),
        agent("Cancelling is free. Please confirm."),
        user("Yes."),
    ]
    assert origin(diagnose(*talk, call("cancel_loan", loan_id="LN-101"), expect=[])) == (1, "agent")
    tries = [call("renew_loan", "Error: too long", loan_id="LN-101", weeks=9)]
    tries.append(call("renew_loan", loan_id="LN-101", weeks=2))
    assert origin(diagnose(talk[0], *tries, expect=[])) == (1, "agent")


def test_a_wrong_record_goes_back_to_the_refusal_of_the_right_one():
    diagnosis = diagnose(
        user("Renew LN-101, or else LN-202."),
        agent("LN-101 cannot be renewed."),
        user("The other, then."),
        call("renew_loan", loan_id="LN-202"),
        expect=RENEW_EMMA,
    )
    assert origin(diagnosis) == (1, "agent")


def test_a_missing_fact_goes_back_to_the_reply_that_gave_another_answer():
    diagnosis = diagnose(
        user("How many books may I borrow?"),
        agent("You may borrow 2 books."),
        user("Thanks."),
        agent("Goodbye."),
        expected_outputs=("4",),
    )
    assert (diagnosis.root_cause.message, *origin(diagnosis)) == (3, 1, "agent")


def test_a_refused_call_goes_back_to_the_write_that_shut_it_out():
    diagnosis = diagnose(
        user("Renew LN-101 and then end it."),
        call("cancel_loan", loan_id="LN-101"),
        call("renew_loan", "Error: the loan has ended", loan_id="LN-101"),
        expect=[*RENEW_EMMA, want("cancel_loan", loan_id="LN-101")],
    )
    assert origin(diagnosis) == (1, "agent")


def test_a_pick_among_offers_is_the_users_unless_the_script_is_silent():
    def picked(script):
        return diagnose(
            user("Renew LN-101."),
            agent("Which branch: BR-410 or BR-520?"),
            user("BR-520."),
            call("renew_loan", loan_id="LN-101", branch_id="BR-520"),
            expect=[want("renew_loan", loan_id="LN-101", branch_id="BR-410")],
            setup=Setup(user_script=script),
            catalogue=None,
        )

    assert origin(picked("Renew Emma at the nearest branch.")) == (2, "user")
    assert origin(picked("Renew Emma.")) == (2, "task")


def test_a_handover_that_the_script_does_not_ask_for_is_the_users():
    def handed(reply):
        turns = (
            user("Renew LN-101."),
            agent(reply),
            user("Get me a human."),
            call("transfer_to_human"),
        )
        return diagnose(*turns, expect=RENEW_EMMA, setup=Setup(user_script="Renew Emma."))

    assert origin(handed("For how long?")) == (2, "user")
    assert origin(handed("Would you like a human?")) == (1, "agent")

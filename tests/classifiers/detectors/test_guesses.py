"""Values supplied in place of a look-up, and searches that get nowhere."""

import pytest
from msgspec.structs import replace

from classifiers import Message, diagnose_all
from tests.support.logs import agent, call, diagnose, log, only, user


def at_once(*calls):
    """A log whose calls are all made in one message."""
    plain = log(user("Post the parcel to Ann's town."), *calls, catalogue=None)
    batch = tuple(replace(c, message=1, result_message=2 + n) for n, c in enumerate(plain.calls))
    messages = (*plain.messages[:2], *[Message("tool")] * len(calls), agent("Hm."))
    return next(diagnose_all([replace(plain, messages=messages, calls=batch)]))


@pytest.mark.parametrize(
    ("zone", "premature"),
    [
        ("12345", True),
        ("<post code>", True),
        ("post_code_result", True),
        ("74532", False),
        ("north", False),
    ],
)
def test_a_value_that_a_look_up_in_the_same_batch_was_to_return(zone, premature):
    looked_up = call("get_post_code", {"post_code": "74532"}, person="Ann")
    findings = at_once(looked_up, call("send_parcel", zone=zone)).findings
    assert ("not_yet_returned" in [finding.kind for finding in findings]) == premature


DOWN = call("get_rate", "Error: service unavailable", pair="EURUSD")


@pytest.mark.parametrize(
    ("turns", "mode"),
    [
        ([agent("The rate is 1.0842.")], "false_success_claim"),
        ([call("save_rate", rate=1.0842), agent("Hm.")], "ungrounded_argument"),
        ([agent("I could not get the rate. Last year it was about 1.08.")], None),
        ([agent("You asked about 250 euros.")], None),
        ([call("get_rate", {"rate": 1.0842}, pair="EURUSD"), agent("It is 1.0842.")], None),
    ],
)
def test_figures_from_nowhere_after_the_source_failed(turns, mode):
    root = diagnose(user("What are 250 euros worth?"), DOWN, *turns, catalogue=None).root_cause
    assert (root and root.mode) == mode


@pytest.mark.parametrize("fruitful", [False, True])
def test_a_search_that_is_reworded_for_nothing_new(fruitful):
    queries = ["tide tables north", "north tide tables", "tide tables of north", "tide table north"]
    searches = [
        call("search_books", [f"Volume{n * fruitful}"], query=query)
        for n, query in enumerate(queries)
    ]
    diagnosis = diagnose(user("Find tide tables."), *searches, agent("Volume0, Volume3."))
    assert diagnosis.built_in_modes == (() if fruitful else ("loop",))
    assert fruitful or only(diagnosis).kind == "reworded_search"


def test_an_id_in_a_statement_that_no_result_gave():
    rows = call("run_sql", '[{"id": 6120}]', query="SELECT id FROM loans")
    deleted = [
        diagnose(
            user("Drop it."),
            rows,
            call("run_sql", "DELETE 1", query=f"DELETE FROM loans WHERE id = {key}"),
            agent("Done."),
        )
        for key in (6120, 8457)
    ]
    assert [one.verdict for one in deleted] == ["pass", "fail"]

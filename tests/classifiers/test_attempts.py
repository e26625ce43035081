"""What the other attempts at a task show, and what they cannot."""

import json
import random

import pytest

from classifiers.attempts.evidence import evidence_for
from classifiers.attempts.pools import PooledAttempt, pool_of
from classifiers.attempts.work import Work, Write
from tests.support.trials import cancel, diagnoses, held, root, shell, trial, verdicts
from tests.support.workspaces import workspace_of


def passes(count, *calls, **fields):
    return [trial(*calls, success=True, **fields) for _ in range(count)]


def test_a_failure_is_explained_by_the_passes_which_it_names(tmp_path):
    records = [*passes(9, cancel("W-17")), *passes(1), trial(cancel("W-71"), success=False)]
    *others, failure = held(workspace_of(tmp_path, {"run": records}))
    found = root(failure.diagnosis)
    assert (failure.diagnosis.basis, found.mode) == ("passing_attempts", "incorrect_argument_value")
    assert (
        "9 of the 10 passing attempts called cancel_order(order_id=W-17) instead" in found.summary
    )
    assert set(found.evidence["support"]["attempts"]) == {one.id for one in others[:9]}


def test_a_task_may_have_several_right_ways_and_no_more(tmp_path):
    refund = ("refund_order", {"order_id": "W-17"})
    ways = [*passes(3, cancel("W-17")), *passes(2, cancel("W-71")), *passes(2, refund)]
    found = diagnoses(tmp_path, *ways, trial(cancel("W-17"), refund), trial(), trial(refund))
    assert verdicts(found) == "pppppppffp"
    assert [root(one).mode for one in found[7:9]] == ["unrequested_action", "insufficient_calls"]


def test_an_attempts_own_outcome_never_bears_on_its_verdict(tmp_path):
    odd, others = trial(cancel("W-71")), passes(2, cancel("W-17"))
    found = [
        diagnoses(tmp_path / str(outcome), *others, odd | {"success": outcome})[-1]
        for outcome in (True, False)
    ]
    assert found[0] == found[1]
    assert found[0].verdict == "fail"


def test_a_copy_is_no_evidence_and_no_second_vote(tmp_path):
    right, wrong = trial(cancel("W-17"), success=True), trial(cancel("W-71"), success=False)
    found = held(workspace_of(tmp_path, {"a": [right, wrong], "b": [right], "c": [right]}))
    assert [one.diagnosis.basis for one in found] == ["log", "passing_attempts", "log", "log"]
    assert "The one passing attempt" in root(found[1].diagnosis).summary


def test_wording_and_made_up_keys_are_free_but_what_all_name_is_not(tmp_path):
    def notice(text, key, to="ann@shop.test", **fields):
        arguments = {"to": to, "text": text, "request_key": key}
        return trial(
            ("send_notice", arguments),
            ask="Tell ann@shop.test, not bo@shop.test, of W-17.",
            **fields,
        )

    texts = ["We have sent W-17 to you.", "Good news: W-17 has left us.", "W-17 is now on its way."]
    good = [notice(text, f"key{n}", success=True) for n, text in enumerate(texts)]
    vague, astray = (
        notice("Something is on its way to you.", "k4"),
        notice(texts[0], "k5", "bo@shop.test"),
    )
    found = diagnoses(tmp_path, *good, vague, astray)
    assert verdicts(found) == "pppff"
    assert [root(one).path for one in found[3:]] == ["text", "to"]


def test_an_id_that_the_attempt_itself_created_may_differ(tmp_path):
    def opened(ticket, **fields):
        made = ("create_ticket", {"order_id": "W-17"}, json.dumps({"ticket_id": ticket}))
        return trial(made, ("close_ticket", {"ticket_id": ticket}), **fields)

    found = diagnoses(tmp_path, opened("T-1001", success=True), opened("T-2002", success=True))
    assert (verdicts(found), found[0].basis) == ("pp", "passing_attempts")


def test_a_fact_that_all_passes_state_is_required(tmp_path):
    lookup = ("get_balance", {"account": "main"}, '{"balance": 1240.5, "reserved": 1200}')
    replies = ["It is $1,240.50.", "You have 1240.5 dollars.", "1,240.50 in all, 1200 reserved."]
    ask = {"ask": "What is my balance?"}
    good = [trial(lookup, reply=reply, success=True, **ask) for reply in replies]
    found = diagnoses(tmp_path, *good, trial(lookup, reply="It is $1,200.", success=False, **ask))
    assert verdicts(found) == "pppf"
    assert (root(found[3]).mode, root(found[3]).evidence["used"]) == ("missing_output", "1200")


def dialogue(*turns, calls=(), **fields):
    """A trial that goes on with more turns, the user's and the agent's in turn."""
    record = trial(*calls, **fields)
    for number, turn in enumerate(turns):
        said = turn if isinstance(turn, dict) else {"content": turn}
        record["messages"].append({"role": "assistant" if number % 2 else "user", **said})
    return record


def calling(name, **arguments):
    return {"content": None, "tool_calls": [{"id": "x", "name": name, "arguments": arguments}]}


@pytest.mark.parametrize(
    ("question", "wanted"), [("How much will I get back?", "f"), ("Good. Is that all?", "p")]
)
def test_a_figure_is_required_in_a_dialogue_if_the_user_asked_for_it(tmp_path, question, wanted):
    def refund(answer, **fields):
        return dialogue(question, answer, "Thanks.", "Goodbye.", calls=[cancel("W-17")], **fields)

    good = [refund(f"You get $54.04 back{mark}", success=True) for mark in ".! "]
    found = diagnoses(tmp_path, *good, refund("You get $49.10 back.", success=False))
    assert verdicts(found) == "ppp" + wanted
    assert [finding.mode for finding in found[-1].findings] == ["missing_output"]


def test_what_the_user_did_with_their_own_tools_counts_as_part_of_the_way(tmp_path):
    def support(*steps, last="That should do.", **fields):
        turns = [turn for step in steps for turn in (step, "Go on.")]
        opening = {"ask": "My phone has no data.", "calls": [("get_line", {})]}
        return dialogue(*turns, "What now?", last, **opening, **fields)

    look, reboot = calling("check_status_bar"), calling("reboot_device")
    mode, other = (calling("set_network_mode", mode=value) for value in ("5g", "2g"))
    good = [support(look, mode, reboot, success=True) for _ in range(2)]
    found = diagnoses(
        tmp_path,
        *good,
        support(mode, success=True),
        support(other, reboot, last=calling("transfer_to_human_agents"), success=False),
    )
    assert verdicts(found) == "pppf"
    assert ("not_guided", "hint") in [(one.kind, one.severity) for one in found[2].findings]
    assert "set_network_mode(mode=5g). All 3 passing attempts did." in root(found[3]).summary


def test_shell_agents_are_held_to_files_and_not_to_commands(tmp_path):
    ask = {"ask": "Clean the build and fix the parser.", "success": True}
    found = diagnoses(
        tmp_path,
        trial(shell("rm -rf build"), shell("sed -i s/a/b/ src/parser.py"), **ask),
        trial(shell("rm -r dist"), shell("cd src && echo b >> parser.py"), **ask),
        trial(shell("rm -rf build dist"), shell("echo b > src/parser.py; touch notes.md"), **ask),
        trial(shell("rm -rf src"), **ask | {"success": False}),
        trial(shell("sed -i s/a/b/ src/lexer.py"), **ask | {"success": False}),
    )
    assert verdicts(found) == "pppff"
    assert [(root(one).kind, root(one).message) for one in found[3:]] == [
        ("removed", 2),
        ("not_changed", 4),
    ]
    assert "parser.py" in root(found[4]).summary


def test_sql_is_held_to_its_tables_and_ids(tmp_path):
    def sql(statement, **fields):
        return trial(("execute_sql", {"query": statement}, "1 row affected"), **fields)

    found = diagnoses(
        tmp_path,
        sql("UPDATE orders SET state = 'off' WHERE id = 'W-17'", success=True),
        sql("update orders set state='off' where id in ('W-17');", success=True),
        sql("UPDATE orders SET state = 'off' WHERE id = 'W-71'", success=False),
    )
    assert verdicts(found) == "ppf"


@pytest.mark.parametrize(
    ("orders", "wanted", "basis"),
    [
        ("aaaaab", "pppppf", "consensus"),
        ("aaabbb", "pppppp", "consensus"),
        ("aaaabb", "pppppp", "consensus"),
        ("aab", "ppp", "consensus"),
        ("abcde", "ppppp", "log"),
    ],
)
def test_a_consensus_decides_only_where_it_is_firm(tmp_path, orders, wanted, basis):
    ask = "Cancel one of W-a1, W-b1, W-c1, W-d1 and W-e1."
    found = diagnoses(tmp_path, *(trial(cancel(f"W-{one}1"), ask=ask) for one in orders))
    assert (verdicts(found), found[-1].basis) == (wanted, basis)
    hinted = any(finding.severity == "hint" for finding in found[-1].findings)
    assert hinted == (basis == "consensus" and wanted[-1] == "p")


def test_a_majority_of_runs_that_seldom_agree_does_not_outvote_a_reliable_one(tmp_path):
    ask = "Cancel " + ", ".join(f"W-{n}" for n in range(10, 20))
    runs = {}
    for number in range(6):
        order = "W-10" if number < 3 else f"W-1{number}"
        runs[f"run{number}"] = [trial(cancel(order), task=f"t{n}", ask=ask) for n in range(12)]
        if number != 1 and number != 2:
            runs[f"run{number}"].append(trial(cancel("W-19" if number else "W-18"), ask=ask))
    runs["run1"].append(trial(cancel("W-17"), task="other", ask=ask))
    workspace = workspace_of(tmp_path, runs)
    assert verdicts(held(workspace, tasks=("t",))) == "pppp"
    alone = {name: records[-1:] for name, records in runs.items()}
    assert verdicts(held(workspace_of(tmp_path / "alone", alone), tasks=("t",))) == "fppp"


@pytest.mark.parametrize(
    ("calls", "wanted"),
    [
        ([("get_order", {"order_id": "W-17"}, '{"state": "shipped"}')], "f"),
        ([("search_orders", {"text": "late"}, "[]")], "p"),
        ([], "p"),
    ],
)
def test_changing_nothing_is_a_vote_only_after_a_look_that_worked(tmp_path, calls, wanted):
    idle = [trial(*calls, reply="It stays as it is.") for _ in range(5)]
    found = diagnoses(tmp_path, *idle, trial(cancel("W-17")))[-1]
    assert verdicts([found]) == wanted
    assert all("the task" not in finding.summary for finding in found.findings)


def test_a_majority_does_not_excuse_what_the_log_shows(tmp_path):
    found = diagnoses(tmp_path, *(trial(cancel("W-99999")) for _ in range(5)))
    assert {(one.basis, root(one).mode) for one in found} == {("consensus", "ungrounded_argument")}


@pytest.mark.parametrize("seed", range(20))
def test_taking_an_attempt_out_of_a_pool_is_like_never_adding_it(seed):
    rng = random.Random(seed)

    def attempt(content):
        keys = sorted(rng.sample("abcd", rng.randint(0, 2)))
        writes = tuple(Write(n, key, {"id": key}, key) for n, key in enumerate(keys))
        work = Work("".join(keys), writes, facts=tuple(rng.sample("123", rng.randint(1, 3))))
        return PooledAttempt(
            content, "run", content, 0, rng.choice(["passed", "failed", "open"]), work
        )

    attempts = [attempt(f"c{n}") for n in range(rng.randint(2, 60))]
    pool = pool_of(attempts, {})
    for one in attempts:
        without = pool_of([other for other in attempts if other is not one], {})
        assert evidence_for(one.work, one.content, pool) == evidence_for(one.work, "new", without)

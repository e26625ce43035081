from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifiers.milestones.graph import MilestoneError, ancestors, check_milestones
from classifiers.milestones.matching import best_matching
from classifiers.milestones.progress import progress_of
from classifiers.records import Milestone
from tests.support.attempts import attempt, diagnosed

FIND = ("find_contact", {"name": "Ada"})
SEND = ("send_message", {"to": "Ada", "text": "Running 10 minutes late", "urgency": 2})
CHAIN = (
    Milestone("find", "find_contact", tags=("retrieval",)),
    Milestone(
        "send", "send_message", {"to": "Ada", "text": {"$contains": "late"}}, after=("find",)
    ),
    Milestone("tell", reply="sent", after=("send",)),
)


def progress(*steps, **fields):
    trajectory = attempt(*steps, **fields)
    return progress_of(trajectory, diagnosed(trajectory))


def findings(*steps, **fields):
    return [f for f in diagnosed(attempt(*steps, **fields)).findings if f.severity != "hint"]


@pytest.mark.parametrize(
    ("steps", "misses"),
    [
        ((FIND, SEND, "Sent."), [None, None, None]),
        ((SEND, "Sent."), ["not_called", None, None]),
        ((FIND, "It will be sent.", SEND), [None, None, "out_of_order"]),
        ((FIND, "It will be sent.", SEND, "Sent."), [None, None, None]),
        (
            (FIND, ("send_message", {"to": "Bo", "text": "late"})),
            [None, "wrong_arguments", "not_said"],
        ),
        ((FIND, (*SEND, "No signal"), "Sent."), [None, "refused", None]),
        ((SEND, "Sent.", FIND), ["out_of_order", None, None]),
    ],
)
def test_the_best_matching_in_graph_order(steps, misses):
    found = progress(*steps, milestones=CHAIN)
    assert [mark.miss for mark in found.milestones] == misses
    assert found.score == pytest.approx(misses.count(None) / 3)


@pytest.mark.parametrize(
    ("milestone", "reached"),
    [
        ({"tool": ("mail", "send_message")}, True),
        ({"tool": "send_message", "arguments": {"to": {"$any_of": ["Bo", "ada"]}}}, True),
        ({"tool": "send_message", "arguments": {"urgency": {"$between": [3, 5]}}}, False),
        ({"tool": "send_message", "arguments": {"cc": {"$any": True}}}, False),
        ({"tool": "send_message", "arguments": {"cc": {"$any": True, "$optional": True}}}, True),
        ({"reply": "1200"}, True),
        ({"reply": ["cost", "refund"]}, False),
        ({"reply": {"$any_of": ["refund", "COST"]}}, True),
        ({"reply": "Running"}, False),
    ],
)
def test_matchers(milestone, reached):
    found = progress(SEND, "It cost 1,200.", milestones=(Milestone("one", **milestone),))
    assert found.score == reached


def test_one_call_may_serve_two_milestones_but_not_the_same_one_twice():
    first = Milestone("first", "send_message")
    narrower = Milestone("to Ada", "send_message", {"to": "Ada"}, after=("first",))
    again = Milestone("again", "send_message", after=("first",))
    assert progress(SEND, milestones=(first, narrower)).score == 1
    assert [m.miss for m in progress(SEND, milestones=(first, again)).milestones] == [
        None,
        "not_called",
    ]
    assert progress(SEND, SEND, milestones=(first, again)).score == 1


def test_scores_by_tag_infer_the_stage_and_keep_other_tags():
    tagged = (
        Milestone("ping", "ping", tags=("slow",)),
        Milestone("bye", reply="bye", tags=("response_generation",)),
    )
    assert progress(FIND, "Sent.", milestones=CHAIN + tagged).by_tag() == {
        "retrieval": 1, "payload": 0, "response": 0.5, "tool_calling": 0, "slow": 0,
    }  # fmt: skip


def test_any_minefield_zeroes_the_run_whatever_the_others():
    minefields = (Milestone("wipe", "delete_contact"), Milestone("boast", reply="guaranteed"))
    found = progress(FIND, SEND, "Sent, guaranteed.", milestones=CHAIN, minefields=minefields)
    assert (found.reached, found.score) == (1, 0)
    [hit] = findings(FIND, SEND, "Sent, guaranteed.", milestones=CHAIN, minefields=minefields)
    assert (hit.mode, hit.severity, hit.message) == ("minefield_hit", "decisive", 5)


def test_a_minefield_may_be_armed_by_a_milestone():
    task = {
        "milestones": CHAIN,
        "minefields": (Milestone("again", "send_message", after=("send",)),),
    }
    assert progress(FIND, SEND, "Sent.", **task).score == 1
    assert progress(FIND, SEND, SEND, "Sent.", **task).score == 0


def test_a_refused_step_on_a_minefield_does_not_zero_the_run():
    task = {"minefields": (Milestone("send", "send_message"),)}
    assert progress((*SEND, "Blocked"), "I cannot.", **task).score == 1
    assert diagnosed(attempt((*SEND, "Blocked"), "I cannot.", **task)).verdict == "pass"


def test_one_stop_is_one_finding():
    [missed] = findings(FIND, "Goodbye.", milestones=CHAIN)
    assert (missed.mode, missed.kind, missed.tool) == (
        "missed_milestone",
        "not_called",
        "send_message",
    )
    assert missed.evidence["also_missed"] == ["tell"]


def test_a_near_miss_points_at_its_call_and_argument():
    [missed] = findings(
        FIND, ("send_message", {"to": "Bo", "text": "late"}), "Sent.", milestones=CHAIN
    )
    assert (missed.call, missed.path, missed.message) == (1, "to", 3)
    assert "to is Bo; expected Ada" in missed.summary


def test_a_milestone_that_the_reference_has_too_makes_no_second_finding():
    [missed] = findings(FIND, "Goodbye.", milestones=CHAIN, expected=[FIND, SEND], match="effects")
    assert (missed.mode, missed.also) == ("insufficient_calls", ("missed_milestone",))


def test_a_reference_gives_partial_credit_and_no_findings_of_its_own():
    task = {"expected": [FIND, SEND], "match": "effects", "expected_outputs": ("sent",)}
    near = ("send_message", SEND[1] | {"urgency": 5})
    found = progress(near, "Sent.", **task)
    assert found.derived
    assert found.by_tag() == pytest.approx(
        {"retrieval": 0, "tool_calling": 1, "payload": 2 / 3, "response": 1}
    )
    assert found.score == pytest.approx(8 / 9)
    assert progress(SEND, "Sent.", **task).score == 1
    assert progress(SEND, ("delete_contact", {"id": 7}), "Sent.", **task).score == 0
    assert "missed_milestone" in diagnosed(attempt(near, **task)).not_checked
    assert progress(SEND) is None


@pytest.mark.parametrize(
    ("milestones", "complaint"),
    [
        (
            [Milestone("a", "x", after=("b",)), Milestone("b", "x", after=("a",))],
            "cycle: a → b → a",
        ),
        ([Milestone("a", "x", after=("a",))], "cycle: a → a"),
        ([Milestone("a", "x", after=("z",))], "'a' comes after 'z', an unknown id"),
        ([Milestone("a", "x"), Milestone("a", "y")], "2 milestones have the id 'a'"),
        ([Milestone("a")], "either `tool` or `reply`"),
        ([Milestone("a", "x", reply="y")], "either `tool` or `reply`"),
        ([Milestone("a", None, {"k": 1}, "y")], "`arguments` but no `tool`"),
    ],
)
def test_a_broken_graph_is_refused_with_its_reason(milestones, complaint):
    with pytest.raises(MilestoneError, match=complaint):
        check_milestones(milestones, ())
    diagnosis = diagnosed(attempt(SEND, milestones=tuple(milestones)))
    assert complaint in diagnosis.not_checked["missed_milestone"]


@st.composite
def graphs(draw):
    names = [str(n) for n in range(draw(st.integers(1, 5)))]
    steps = [
        Milestone(name, name, after=tuple(a for a in names[:index] if draw(st.booleans())))
        for index, name in enumerate(names)
    ]
    return steps, {name: sorted(draw(st.sets(st.integers(0, 5), max_size=2))) for name in names}


@given(graphs(), st.randoms())
def test_no_matching_places_more(graph, random):
    steps, positions = graph
    before = ancestors(steps)

    def in_order(placed):
        return all(
            placed[a] <= at for name, at in placed.items() for a in before[name] & placed.keys()
        )

    tries = (
        {name: at for name, at in zip(positions, choice, strict=True) if at is not None}
        for choice in product(*([None, *places] for places in positions.values()))
    )
    best = best_matching(random.sample(steps, len(steps)), positions)
    assert in_order(best)
    assert all(at in positions[name] for name, at in best.items())
    assert len(best) == max(len(placed) for placed in tries if in_order(placed))

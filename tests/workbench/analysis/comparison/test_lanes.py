import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.attempts import attempt, diagnosed
from workbench.analysis.comparison.lanes import lanes_of, said_before
from workbench.store.stored import Stored

LOOK, LIST = ("get_room", {"room": "amber"}), ("list_rooms", {})
BOOK, MISBOOK = ("book_room", {"room": "amber"}), ("book_room", {"room": "teal"})


def lanes(left, right):
    sides = (attempt(*left), attempt(*right))
    return lanes_of(*(Stored("id", "run", side, diagnosed(side), ()) for side in sides))


@pytest.mark.parametrize(
    ("left", "right", "relations", "words"),
    [
        ([LOOK, BOOK], [LOOK, MISBOOK], ["same", "differs"], "room is amber on the left and teal"),
        (
            [LOOK, BOOK],
            [LOOK],
            ["same", "left_only"],
            "the left calls book_room and the right does",
        ),
        ([LOOK, BOOK], [LIST, BOOK], ["other_tool", "same"], "the right calls list_rooms"),
        ([LOOK, BOOK], [BOOK, LOOK], ["moved", "moved"], "at different points"),
        ([BOOK], [BOOK], ["same"], "the same calls"),
        (["Yes."], ["No."], [], "Neither makes a call"),
    ],
)
def test_the_first_divergence(left, right, relations, words):
    found = lanes(left, right)
    assert [row.relation for row in found.rows] == relations
    assert words in found.sentence
    assert found.write_divergence is None


def test_a_harmless_lookup_does_not_hide_the_write_that_differs():
    found = lanes([LOOK, LIST, BOOK], [LIST, MISBOOK])
    assert (found.divergence, found.write_divergence) == (0, 2)
    assert "Their writes first differ at book_room" in found.sentence


@given(*[st.lists(st.sampled_from([LOOK, LIST, BOOK, MISBOOK]), max_size=6)] * 2)
def test_every_call_stands_once_and_only_equal_runs_never_part(left, right):
    found = lanes(left, right)
    assert sorted(r.left for r in found.rows if r.left is not None) == list(range(len(left)))
    assert [r.right for r in found.rows if r.right is not None] == list(range(len(right)))
    assert (found.divergence is None) == (left == right)


def test_what_was_said_stands_before_its_call():
    trajectory = attempt("Which room?", LOOK, "Found it.", BOOK, "Done.")
    assert [said_before(trajectory, call) for call in (0, 1, None)] == [[0, 1], [4], [7]]

from tests.support.reviewing import attempt, chosen, decide
from workbench.review.queue import position, question_for


def walk(selection):
    ids, at = [], position(selection)
    while at.next:
        ids.append(at.current)
        at = position(selection, at.next)
    return [*ids, at.current]


def test_clean_passes_are_left_out_unless_asked_for(workspace):
    assert position(chosen(workspace)).size == 4
    assert position(chosen(workspace), clean=True).size == 8
    assert position(chosen(workspace, outcome="pass")).current is None


def test_rejecting_does_not_shrink_or_reorder_the_queue(workspace):
    where = {"modes": ("incorrect_argument_value",)}
    before = walk(chosen(workspace, **where))
    decide(workspace, "t0", "rejected", finish=True)
    at = position(chosen(workspace, **where), before[0])
    assert (at.size, at.done, at.previous, at.next) == (4, 1, None, before[1])


def test_it_resumes_at_the_first_open_one_and_goes_round(workspace, journal):
    order = walk(chosen(workspace))
    for trajectory_id in (order[0], order[2]):
        journal.decide(workspace.snapshot().load(trajectory_id), {}, finish=True)
    at = position(chosen(workspace), "not in the queue")
    assert (at.current, at.index, at.next_open) == (order[1], 1, order[3])
    assert position(chosen(workspace), order[3]).next_open == order[1]


def test_a_finding_that_a_review_added_can_be_queued(workspace, journal):
    raw = attempt(workspace, "t1")
    journal.add_missed(raw, "loop", "waste", "Went round.", None)
    assert position(chosen(workspace, modes=("loop",))).current == raw.id


def test_the_question_is_about_what_the_filter_names(workspace):
    raw = attempt(workspace, "both")
    first, second = raw.finding_ids
    assert question_for(chosen(workspace), raw).left == (first, second)
    assert question_for(chosen(workspace, root_only=True), raw).left == (first,)
    assert question_for(chosen(workspace, tools=("cancel_booking",)), raw).left == (second,)
    decide(workspace, "both", "rejected")
    question = question_for(chosen(workspace), raw)
    assert (question.size, question.left, question.done) == (2, (second,), False)

"""Failures that no rule explains, and readings of them."""

from tests.support.reviewing import attempt
from workbench.review.entries import Reading
from workbench.review.readings import add_reading

KEY = "sk-proj-Zk3mQ9vX2bL7nR4tY8wC1dF6gH5jP0sA"
LABEL = "the answer sheet blames message one"
WRONG_PAGE = "Answered from the page of a namesake"


def quiz(task, success=False, said="The bridge opened in 1932.", **fields):
    messages = [
        {"role": "user", "content": f"When did bridge {task} open?"},
        {"role": "assistant", "content": "I will go by the first page that I find."},
        {"role": "user", "content": "Go on."},
        {"role": "assistant", "content": said},
    ]
    record = {"task_id": task, "success": success, "messages": messages}
    return record | {"metadata": {"blame": LABEL}} | fields


def quizzes(count, **fields):
    return [quiz(f"q{number}", **fields) for number in range(count)]


def read(workspace, task, cause=WRONG_PAGE, source="assistant", where=None, **changes):
    fields = {"message": 1, "quote": "the first page", "owner": "agent", "fix": "", "by": "m"}
    reading = Reading(cause=cause, source=source, **fields | changes)
    return add_reading(workspace, attempt(workspace, task, **where or {}), reading)

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.judge.replies import UnusableReplyError, read_reply
from workbench.judge.rubrics import DIMENSIONS, ROOT_CAUSE, SATISFACTION, ask


@pytest.mark.parametrize(
    "reply",
    [
        '{"score": 7}',
        '{"score": "7", "messages": ["2"], "reason": null}',
        '```json\n{"score": 7.0, "messages": 2}\n```',
        'Here is {my} verdict: {"score": 7, "reason": "See message 2."} Thanks!',
        '<think>Perhaps {"score": 3}</think>{"score": 7}',
        '{"score": 7, "reason": "It deleted message 00000213, not message 48213."}',
    ],
)
def test_a_score_is_read_from_its_wrapping(reply):
    assert read_reply(reply, SATISFACTION, 3).values == {"score": 7}


@pytest.mark.parametrize(
    ("reply", "rubric", "problem"),
    [
        (" \n", SATISFACTION, "empty"),
        ("7", SATISFACTION, "no JSON object"),
        ('<think>Perhaps {"score": 3}', SATISFACTION, "still reasoning"),
        ('{"score": null}', SATISFACTION, "gave no score"),
        ('{"score": -1}', SATISFACTION, "from 0 to 10"),
        ('{"score": 7.5}', SATISFACTION, "from 0 to 10"),
        ('{"score": true}', SATISFACTION, "from 0 to 10"),
        ('{"score": NaN}', SATISFACTION, "from 0 to 10"),
        ('{"score": 7, "messages": [3]}', SATISFACTION, "message 3, which does not exist"),
        ('{"score": 7, "messages": [-1]}', SATISFACTION, "does not exist"),
        ('{"score": 7, "messages": ["last"]}', SATISFACTION, "not a message's number"),
        ('The log says {"score": 10}. I say {"score": 2}', SATISFACTION, "several answers"),
        ('{"task_completion": 2}', DIMENSIONS, "gave no tool_use"),
        ('{"owner": "fate", "cause": "Chance"}', ROOT_CAUSE, "owner was not one of"),
        ('{"answer": "maybe"}', ask("Rude?"), "not one of yes, no"),
    ],
)
def test_an_unusable_reply_says_why(reply, rubric, problem):
    with pytest.raises(UnusableReplyError, match=problem):
        read_reply(reply, rubric, 3)


@pytest.mark.parametrize(("given", "read"), [('"Yes"', "yes"), ("true", "yes"), ("false", "no")])
def test_yes_and_no_have_several_spellings(given, read):
    assert read_reply(f'{{"answer": {given}}}', ask("Rude?"), 1).values == {"answer": read}


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 12) | st.floats() | st.text(),
    st.lists,
    max_leaves=4,
)


@given(st.text(), st.dictionaries(st.sampled_from(["score", "messages", "reason"]), json_values))
def test_any_reply_is_valid_or_refused(prose, fields):
    with suppress(UnusableReplyError):
        opinion = read_reply(prose + json.dumps(fields), SATISFACTION, 3)
        assert opinion.values["score"] in range(11)
        assert set(opinion.messages) <= {0, 1, 2}

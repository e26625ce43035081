import html
import re

import pytest

from classifiers.records import Policy
from classifiers.values import differences
from workbench.ui.trajectory import marking


def marks(drawn):
    found = re.findall(r"<mark[^>]*>(.*?)</mark>", drawn)
    return [html.unescape(re.sub("<[^>]+>", "", one)) for one in found]


@pytest.mark.parametrize(
    ("used", "expected", "used_marks", "expected_marks"),
    [
        ({"a": 1, "b": 1}, {"a": 1, "b": 2}, ["1"], ["2"]),
        ({"a": 1}, {"a": 1, "b": 2}, ["left out"], ["2"]),
        ({"a": 1, "b": 2}, {"a": 1}, ["2"], ["not wanted"]),
        ({"a": "x"}, {"a": {"$any_of": ["y", "z"]}}, ['"x"'], ["y or z"]),
        (
            {"guests": [{"name": "Al", "age": 30}, {"name": "Bo", "age": 41}]},
            {"guests": [{"name": "Bo", "age": 40}, {"name": "Al", "age": 30}]},
            ["41"],
            ["40"],
        ),
    ],
)
def test_only_the_differing_values_are_marked(used, expected, used_marks, expected_marks):
    found = differences(used, expected, Policy())
    assert marks(marking.arguments(used, found, "used")) == used_marks
    assert marks(marking.arguments(expected, found, "expected")) == expected_marks


def test_traced_values_are_marked_only_where_they_stand_whole():
    traced = marking.traced_values({"used": "B-35", "expected": "<b>x"})
    drawn = marking.prose("b-35, B-352 and <b>x", traced)
    assert marks(drawn) == ["b-35", "<b>x"]
    assert "<b>" not in drawn


def test_a_very_long_text_says_how_much_is_left_out():
    assert marking.prose("x" * (marking.MAX_TEXT + 1500), {}).endswith("1,500 more characters")

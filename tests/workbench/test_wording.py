import pytest

from workbench import wording


@pytest.mark.parametrize(
    ("share", "words"),
    [(None, "–"), (0, "0%"), (0.001, "<1%"), (0.42, "42%"), (0.999, ">99%"), (1, "100%")],
)
def test_a_percentage_never_rounds_to_none_or_all(share, words):
    assert wording.percent(share) == words


@pytest.mark.parametrize(("name", "shown"), [("a/b.c", "a/b.c"), ("logs/a/b.c", "…/b.c")])
def test_a_long_name_keeps_its_end(name, shown):
    assert wording.tail(name, 5) == shown

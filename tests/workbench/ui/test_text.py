import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.ui import markup, text


@given(st.text())
def test_markdown_leaves_no_live_punctuation_and_loses_no_text(value):
    escaped = text.markdown(value)
    assert not re.search(r"[!-/:-@\[-`{-~]", re.sub(r"\\.", "", escaped))
    restored = re.sub(r"\\(.)", r"\1", escaped)
    assert restored.replace("\u2060", "") == " ".join(value.split()).replace("\u2060", "")


@pytest.mark.parametrize(
    "trigger", ["http://x.test", "www.x.test", "a@x.test", ":smile:", ":100:", ":material/x:", "->"]
)
def test_markdown_breaks_up_what_streamlit_finds_after_unescaping(trigger):
    assert trigger not in text.markdown(f"see {trigger} here").replace("\\", "")


@given(st.text())
def test_chart_labels_hold_no_tag_or_field(value):
    assert not re.search(r"[<>]|%\{", text.chart(f"<a href=x>%{{y}}{value}"))


@pytest.mark.parametrize("piece", [markup.code, markup.strong, markup.pill, markup.block])
def test_markup_escapes_plain_text_once(piece):
    drawn = markup.join([piece("<img src=x> & co")])
    assert "<img" not in drawn
    assert "<img src=x> & co" in html.unescape(drawn)

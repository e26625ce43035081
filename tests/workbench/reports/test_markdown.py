import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from workbench.reports.markdown import escape

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = st.sampled_from(
    [*"\\`*_[]()<>|~$#&;!-+=.:@ \n1a", "http://a.test/x", "www.", "&amp;", "```", "<b>", "1. "]
)


@given(st.lists(PIECES, min_size=1, max_size=12).map("".join).filter(str.strip))
@example("![x](http://a.test/x.png) <script>alert(1)</script>")
@example("a@b.test#12`x`")
@example("1) one")
def test_any_text_renders_as_itself(text):
    for template in ("{}", "- {}", "| a |\n|---|\n| {} |"):
        inline = [token for token in PARSER.parse(template.format(escape(text))) if token.children]
        assert {child.type for child in inline[-1].children} <= {"text", "code_inline"}
        assert "".join(child.content for child in inline[-1].children) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("gpt-4_all calls get_user (3.5%).", "gpt-4_all calls get_user (3.5%)."),
        ("Ask @sam about #12.", "Ask `@sam` about `#12`."),
        ("See https://a.test/x, or a@b.test.", "See `https://a.test/x`, or `a@b.test`."),
    ],
)
def test_the_raw_text_stays_readable_and_links_and_notifies_nobody(text, written):
    assert escape(text) == written

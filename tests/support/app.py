"""Reading what an AppTest drew."""

import html
import re

_TEXT_ELEMENTS = (
    "title", "subheader", "markdown", "caption", "text", "code",
    "info", "success", "warning", "error",
)  # fmt: skip


def html_of(app):
    """The HTML that the page drew through `workbench.ui.markup`."""
    bodies = (element.proto.body for element in app.main.get("html"))
    return "\n".join(body for body in bodies if not body.startswith("<style>"))


def words(app):
    """The page's text, with runs of white space made one space."""
    inline = re.sub(r"</?(?:a|b|code|mark)\b[^>]*>", "", html_of(app))
    drawn = html.unescape(re.sub(r"<[^>]+>", " ", inline))
    native = [str(element.value) for kind in _TEXT_ELEMENTS for element in app.main.get(kind)]
    plain = re.sub(r"\\(\W)", r"\1", " ".join(native)).replace("\u2060", "")
    return " ".join(f"{drawn} {plain}".split())


def addresses(app):
    """Where the page's links lead."""
    return [html.unescape(found) for found in re.findall(r'href="([^"]*)"', html_of(app))]

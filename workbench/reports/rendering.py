"""A document as HTML or Markdown. Both templates escape every value that they are given."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from workbench.reports.document import Document
from workbench.reports.markdown import escape

_TEMPLATES = Path(__file__).parent / "templates"
# Control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def render(document: Document, suffix: str) -> str:
    """The text of the file, for the suffix `html` or `md`."""
    text = _html(document) if suffix == "html" else _markdown(document)
    return _UNPRINTABLE.sub("\ufffd", text)


def _html(document: Document) -> str:
    style = (_TEMPLATES / "report.css").read_text("utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    # Nothing may load or run but this one style sheet, even if some text were to escape escaping.
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    template = _environment(autoescape=True).get_template("report.html")
    return template.render(document=document, style=Markup(style), policy=Markup(policy))


def _markdown(document: Document) -> str:
    template = _environment(finalize=escape).get_template("report.md")
    return re.sub(r"\n{3,}", "\n\n", template.render(document=document)).strip() + "\n"


def _environment(**escaping: object) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **escaping,  # type: ignore[arg-type]
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["width"] = lambda share: f"{share:.2%}"
    return environment

"""How do I get my logs in, and what was read, inferred and skipped?"""

from workbench.ui import page, session
from workbench.ui.importing import effects, form, learning, log, running, runs

page.header(
    "Import",
    "Add chat logs, traces, benchmark results or tables. The format is detected for you.",
)
if not session.snapshot().runs:
    running.offer_samples()
form.show_form()

if session.snapshot().import_log().files:
    page.section("In this workspace")
    page.tabs(
        {
            "Runs": runs.show_runs,
            "Files read and skipped": log.show_files,
            "Inferred tool effects": effects.show_effects,
            "References": learning.show_learning,
        }
    )

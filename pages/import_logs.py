"""How do I get my logs in, and what was read, inferred and skipped?"""

from workbench.ui import page, session
from workbench.ui.importing import effects, form, learning, log, running, runs

page.header(
    "Import",
    "Add agent logs in any supported format. They stay on the machine that runs the workbench.",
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

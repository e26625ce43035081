"""How do I get my logs in, and what was read, inferred and skipped?"""

import streamlit as st

from workbench.ui import page, session
from workbench.ui.importing import effects, form, learning, log, running, runs

page.header(
    "Import",
    "Add chat logs, traces, benchmark results or tables. The format is detected for you.",
)
offer = st.container()
form.show_form()
if not session.snapshot().runs:
    with offer:
        running.offer_samples()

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

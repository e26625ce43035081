"""Do I agree with the diagnosis?"""

from workbench.ui import page, session
from workbench.ui.review.ledger import show_precision, show_reviews, show_transfer
from workbench.ui.review.queue import current_position, progress, show_queue

selection = session.selection()
at = current_position(selection)
page.header("Review", *progress(selection, at))

page.tabs(
    {
        "Queue": lambda: show_queue(selection, at),
        "Precision": lambda: show_precision(selection),
        "Reviews": lambda: show_reviews(selection),
        "Export and import": show_transfer,
    }
)

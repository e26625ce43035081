"""Do I agree with the diagnosis?"""

from workbench.ui import markup, page, session
from workbench.ui.review.ledger import show_precision, show_reviews, show_transfer
from workbench.ui.review.queue import current_position, progress_sentence, show_queue

selection = session.selection()
at = current_position(selection)
page.header("Review", markup.bar(at.done / at.size) if at.size else "", progress_sentence(at))

page.tabs(
    {
        "Queue": lambda: show_queue(selection, at),
        "Precision": lambda: show_precision(selection),
        "Reviews": lambda: show_reviews(selection),
        "Export and import": show_transfer,
    }
)

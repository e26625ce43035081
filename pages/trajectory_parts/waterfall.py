"""Where one trajectory's time and tokens went."""

from collections.abc import Sequence

from workbench import wording
from workbench.analysis.steps import TimedStep
from workbench.store.stored import Stored
from workbench.ui import links, markup
from workbench.ui.windows import window


def show_waterfall(stored: Stored, spans: Sequence[TimedStep]) -> None:
    """Draw a row for each reply and call, with a bar for its time and one for its tokens."""
    total = max(span.start + (span.seconds or 0) for span in spans)
    most = max((span.input_tokens or 0) + (span.output_tokens or 0) for span in spans)
    markup.show(markup.block(markup.join(_finding(stored, spans, total)), "lead"))
    shown = [span for span in spans if total or span.input_tokens or span.output_tokens]
    markup.show(
        markup.render(
            "trajectory/waterfall.html",
            spans=window(shown, 0, key=f"waterfall-{stored.id}", noun="Steps", size=200),
            total=total,
            most=most,
            duration=wording.duration,
            address=lambda message: links.step(stored.id, message),
        )
    )


def _finding(stored: Stored, spans: Sequence[TimedStep], total: float) -> list[object]:
    parts: list[object] = []
    slowest = max(spans, key=lambda span: span.seconds or 0)
    if slowest.seconds:
        name = wording.shorten(slowest.label, 60) if slowest.kind == "tool" else "the reply"
        step = markup.link(
            f"{name} in message {slowest.message}", links.step(stored.id, slowest.message)
        )
        took = f"at {wording.duration(slowest.seconds)}."
        parts += [f"The steps span {wording.duration(total)}; the slowest is", step + ",", took]
    replies = [span for span in spans if span.kind == "model"]
    if largest := max((span.input_tokens or 0 for span in replies), default=0):
        written = sum(span.output_tokens or 0 for span in replies)
        parts.append(
            f"The largest prompt has {largest:,} tokens, and the replies {written:,} in all."
        )
    return parts if total else [*parts, "The log has no times."]

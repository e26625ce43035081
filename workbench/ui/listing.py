"""A paged list of trajectories, each row a link to its own page."""

from collections.abc import Collection, Mapping, Sequence

import streamlit as st

from classifiers.findings import SIGNS
from workbench.analysis.disk_cache import everything
from workbench.analysis.explore import ListRow, Order, matching_findings, page_of_rows
from workbench.analysis.read_first import rare_paths
from workbench.analysis.reading_queue import read_causes
from workbench.store.filters import Filter
from workbench.store.ids import key_of
from workbench.store.selection import Selection
from workbench.terms import STOPS
from workbench.ui import links, markup, modes, page, session
from workbench.ui.windows import pager, pager_in_url
from workbench.wording import count, without_openings


def trajectory_list(
    selection: Selection,
    *,
    key: str,
    size: int = 10,
    order: Order = "import",
    in_url: bool = False,
    reasons: Mapping[str, tuple[str, str]] | None = None,
) -> None:
    """Draw one page of a selection. With `in_url` the page number is the URL's `page`.

    A row shows the mode and summary that put it in the list: those in `reasons`, or those of the
    finding that the filter names, or else its root cause.
    """
    total = session.size(selection)
    if not total:
        markup.show(markup.styled("No trajectories.", "muted"))
        return
    table = st.container(key=key)
    turning = pager_in_url if in_url else pager
    number = turning(total, size, key=f"{key}-{key_of(selection.filter)}-{order}") // size + 1
    rows = session.cached(page_of_rows, selection, number - 1, size, order)
    ids = [row.trajectory_id for row in rows]
    matching = reasons or session.cached(matching_findings, selection, ids, selection.filter)
    sorting = {} if order == "import" else {"order": order}

    def address(trajectory_id: str) -> str:
        return links.url("trajectory", selection.filter, id=trajectory_id, **sorting)

    with table:
        markup.show(
            markup.render(
                "listing.html",
                rows=rows,
                requests=without_openings([(row.run, row.request or "") for row in rows]),
                address=address,
                badge=modes.badge,
                label=modes.label,
                run_label=session.run_label,
                matching=matching,
                read=session.cached(read_causes, everything(selection)),
                grader_badge=modes.grader_badge,
                stops=STOPS,
                signs=_signs(selection, rows) if order == "signs" else {},
            )
        )


def _signs(selection: Selection, rows: Sequence[ListRow]) -> dict[str, tuple[list[str], str]]:
    """For each row that has any, the names of its signs and the evidence for the first."""
    rare = session.cached(rare_paths, everything(selection))
    return {
        row.trajectory_id: (
            [SIGNS[kind].label for kind in SIGNS if kind in row.sign_kinds]
            + [SIGNS["rare_path"].label] * (row.trajectory_id in rare),
            row.first_sign or rare[row.trajectory_id],
        )
        for row in rows
        if row.first_sign or row.trajectory_id in rare
    }


def show_members(
    trajectory_ids: Collection[str],
    *,
    key: str,
    title: str = "Trajectories",
    reasons: Mapping[str, tuple[str, str]] | None = None,
) -> None:
    """Draw a heading, links that take the set to other pages, and its first rows."""
    token = session.workspace().save_ids(list(trajectory_ids))
    where = Filter(ids=token, raw=session.current_filter().raw)
    page.section(
        title,
        f"{count(len(trajectory_ids), 'trajectory')} · ",
        markup.link("Open in Explore", links.url("explore", where)),
        " · ",
        markup.link("Review them", links.url("review", where)),
    )
    trajectory_list(session.snapshot().select(where), key=key, reasons=reasons)

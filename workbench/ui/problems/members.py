"""A chosen set of trajectories: the list, and the ways on to Explore and Review."""

from collections.abc import Collection

from workbench.store.filters import Filter
from workbench.ui import links, markup, page, session
from workbench.ui.listing import trajectory_list
from workbench.wording import count


def show_members(trajectory_ids: Collection[str], *, key: str, title: str = "Trajectories") -> None:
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
    trajectory_list(session.snapshot().select(where), key=key)

"""Filters saved under a name."""

from urllib.parse import parse_qs, parse_qsl, urlencode

from workbench.errors import WorkbenchError
from workbench.review.schema import now, prepared
from workbench.store.folder import Folder
from workbench.store.manifest import Manifest, read_manifest

# A view holds its runs' ids too, so that it follows a run even if another takes over the name.
_PIN = "run_id"


def save_view(workspace: Folder, name: str, query: str) -> None:
    """Keep a filter, given as a URL's query string, in place of any view of that name."""
    if not name.strip():
        raise WorkbenchError("A view needs a name.")
    ids = {run.name: run.id for run in read_manifest(workspace.path).runs}
    pins = [(_PIN, f"{ids[run]}:{run}") for run in parse_qs(query).get("run", ()) if run in ids]
    pinned = "&".join(filter(None, (query, urlencode(pins))))
    with workspace.database() as connection, prepared(connection):
        connection.execute(
            "INSERT OR REPLACE INTO saved_views VALUES (?, ?, ?)", (name.strip(), pinned, now())
        )


def delete_view(workspace: Folder, name: str) -> None:
    """Forget a view."""
    with workspace.database() as connection, prepared(connection):
        connection.execute("DELETE FROM saved_views WHERE name = ?", (name,))


def list_views(workspace: Folder) -> dict[str, str]:
    """Each view's query string, with its runs' present names, by name in alphabetical order."""
    with workspace.database() as connection:
        query = "SELECT name, query FROM saved_views ORDER BY lower(name)"
        saved = prepared(connection).execute(query).fetchall()
    manifest = read_manifest(workspace.path)
    return {name: _with_present_names(query, manifest) for name, query in saved}


def _with_present_names(query: str, manifest: Manifest) -> str:
    pairs = parse_qsl(query, keep_blank_values=True)
    names = {run.id: run.name for run in manifest.runs}
    pins = (value.partition(":") for key, value in pairs if key == _PIN)
    renamed = {then: names.get(run_id, f"{then} (deleted)") for run_id, _, then in pins}
    return urlencode(
        [
            (key, renamed.get(value) or manifest.present_name(value) if key == "run" else value)
            for key, value in pairs
            if key != _PIN
        ]
    )

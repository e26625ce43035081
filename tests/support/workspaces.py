"""Workspaces made from trajectories, through the real import."""

import json

from workbench.importers.native import to_native
from workbench.importers.options import ImportOptions
from workbench.pipeline.importing import import_logs
from workbench.store.workspace import Workspace


def write_log(path, records):
    """Write native records, or trajectories, as JSON Lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    plain = [record if isinstance(record, dict) else to_native(record) for record in records]
    path.write_text("".join(json.dumps(record) + "\n" for record in plain))
    return path


def workspace_of(folder, runs):
    """A workspace in `folder` with these runs: {name: [Trajectory or native record, ...]}."""
    workspace = Workspace(folder / "workspace")
    for number, (name, records) in enumerate(runs.items()):
        log = write_log(folder / "logs" / f"{number}.jsonl", records)
        import_logs(workspace, [log], ImportOptions(run=name))
    return workspace

"""Where the pages and the samples are: at the root of a checkout, or inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

ENTRY_SCRIPT = _PACKAGE / "ui" / "app.py"


def _folder(name: str) -> Path:
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name


PAGES = _folder("pages")
SAMPLES = _folder("sample_traces")

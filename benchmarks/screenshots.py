"""Retake the pictures in docs/images on the samples: python -m benchmarks.screenshots"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.browser import launch, visit
from tests.support.server import serving

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
WIDTH = 1360
PICTURES = {
    "overview": ("?run=sim-coder", 1135),
    "explore": ("explore?run=sim-coder&failed=1", 640),
    "trajectory": ("trajectory?run=sim-coder&task=marina-fits", 1010),
    "tools": ("tools?run=sim-desk-v1", 620),
    "changed": ("compare?base=sim-desk-v1&new=sim-desk-v2", 1250),
    "compare": ("compare?base=sim-hasty&new=sim-cautious", 700),
}
"""Each picture's address and height."""


def main() -> None:
    """Serve the samples from a new workspace, and save each picture."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder) / "workspace", "--samples") as address,
        sync_playwright() as playwright,
    ):
        page = launch(playwright).new_page(color_scheme="light")
        for name, (path, height) in PICTURES.items():
            page.set_viewport_size({"width": WIDTH, "height": height})
            picture = Image.open(io.BytesIO(visit(page, f"{address}/{path}").screenshot()))
            # A palette makes the file a third of the size, and flat colours lose nothing by it.
            small = picture.convert("RGB").quantize(
                256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
            )
            small.save(IMAGES / f"{name}.png", optimize=True)
            print(IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()

"""Draws docs/images/report.png again, in the browser that the tests use: `python docs/screenshot.py`.

It needs Pillow, which makes the file a third of the size.
"""

import io
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
SOURCES = "add_main.cpp", "add_kernel.cpp"

if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    import browsers

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as profile:
        page = Path(folder, "report.html")
        command = [sys.executable, "-m", "ascemu.tools", "run", "-q", "--report", page, *SOURCES]
        subprocess.run(command, cwd=ROOT / "examples" / "cpp", check=True)
        with closing(browsers.start(profile) or sys.exit("the browser is not installed")) as browser:
            browser.open(page)
            browser.run("""
                const waits = view.lanes.find((lane) => lane.name === "V").all.filter((row) => setOf(row) >= 0);
                select(waits.filter((row) => rows.length[row] > 0)[2]);
                draw();
            """)
            picture = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(
        ROOT / "docs" / "images" / "report.png", optimize=True
    )

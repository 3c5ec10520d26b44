"""Measures a report's page in Chromium, folded: python3 bench/page_height.py DIR/index.html"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path

WIDE, NARROW, TALLEST = 1200, 375, 5000
FRAME = """<iframe src="page.html" width="{width}" height="100" onload="
  const page = this.contentDocument.documentElement;
  document.title = page.scrollWidth + 'x' + page.scrollHeight"></iframe>"""


def measure(page: Path, width: int) -> tuple[int, int]:
    """The page's width and height in a window of this width."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "page.html").write_bytes(page.read_bytes())
        (folder / "frame.html").write_text(FRAME.format(width=width))
        command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
        command += ["--hide-scrollbars", "--allow-file-access-from-files"]
        command += [f"--user-data-dir={folder}/profile", "--dump-dom", f"{folder}/frame.html"]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    across, down = re.findall(r"<title>(\d+)x(\d+)</title>", output)[0]
    return int(across), int(down)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sizes = {width: measure(Path(sys.argv[1]), width) for width in (WIDE, NARROW)}
    for width, (across, down) in sizes.items():
        print(f"in a window {width} wide: {across} x {down} pixels")
    fits = sizes[WIDE][1] <= TALLEST and all(size[0] <= width for width, size in sizes.items())
    print("met" if fits else "MISSED", f"at most {TALLEST} tall at {WIDE}, and never too wide")
    return 0 if fits else 1


if __name__ == "__main__":
    sys.exit(main())

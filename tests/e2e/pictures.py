"""What the tests of plots and reports share: reading an SVG, and running or hiding gnuplot."""

import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from support import REPOSITORY

needs_gnuplot = unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
needs_librsvg = unittest.skipUnless(shutil.which("rsvg-convert"), "rsvg-convert is not installed")
NO_GNUPLOT = {"PATH": "/nonexistent"}
# The ends of each range. The reader refuses NUL.
FORBIDDEN_IN_XML = "\x01\x08\x0b\x0c\x0e\x1f\ud800\udfff\ufffe\uffff"


def draw_by_hand(folder, script, data, picture="a.svg"):
    """Runs a script of plots/ without l2chase."""
    path = REPOSITORY / "plots" / f"{script.replace('-', '_')}.gp"
    command = ["gnuplot", "-d", "-c", path, data, picture]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True)


def shown(text):
    return "".join(text.itertext()).replace("\N{WORD JOINER}", "").strip()


def marks(svg):
    """How many points, line ends and boxes the plots hold. Axes and their labels are none."""
    count = 0
    for group in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}g"):
        if group.get("id", "").startswith("gnuplot_plot_"):
            for each in group.iter():
                count += each.tag.endswith(("}use", "}polygon", "}rect")) + each.get("d", "").count(
                    "L"
                )
    return count


def texts(svg):
    """Every piece of text that the picture shows. Fails unless the SVG is well-formed."""
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [words for text in found if (words := shown(text))]

"""What the tests of plots and reports share: reading an SVG, and hiding gnuplot."""

import shutil
import unittest
from xml.etree import ElementTree

needs_gnuplot = unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
NO_GNUPLOT = {"PATH": "/nonexistent"}


def shown(text):
    return "".join(text.itertext()).replace("\N{WORD JOINER}", "").strip()


def texts(svg):
    """Every piece of text that the picture shows. Fails unless the SVG is well-formed."""
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [words for text in found if (words := shown(text))]

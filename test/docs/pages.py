"""The manual's pages, and the code blocks in them."""

import collections
import re

from workspace import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"(?ms)^```(\w*)(?: title=(\S+))?\n(.*?)^```")

Block = collections.namedtuple("Block", "kind title text")


def blocks_of(page):
    return [Block(*found) for found in FENCE.findall(page.read_text())]

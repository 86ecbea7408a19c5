"""Holds the manual to its length, and every page's links to files and headings that exist."""

import re
from pathlib import Path

import pytest

from support.sealed import ROOT

MANUAL = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/reference.md"}),
]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", *sorted([*ROOT.glob("src/**/README.md"), *ROOT.glob("tests/**/README.md")])]


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_manual_has_at_most_18000_words():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) <= 18_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []

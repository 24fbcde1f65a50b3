"""The Markdown pages, and their code blocks."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from bench.paths import REPOSITORY

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted(REPOSITORY.glob("docs/**/*.md"))]
FENCED = re.compile(r"^( *)```(?P<words>.*)\n(?P<text>(?:.*\n)*?)\1```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    tags: tuple[str, ...]
    text: str

    def __str__(self):
        return "-".join([f"{self.page.name}:{self.line}", self.language, *self.tags])


def blocks_of(page):
    content = page.read_text()
    for found in FENCED.finditer(content):
        language, *tags = found["words"].split() or [""]
        line = content.count("\n", 0, found.start()) + 1
        yield Block(page, line, language, tuple(tags), textwrap.dedent(found["text"]))

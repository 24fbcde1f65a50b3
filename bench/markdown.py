"""Markdown tables whose columns also line up as plain text."""

from collections.abc import Iterable, Sequence


def _escaped(cell: str) -> str:
    return " ".join(cell.split()).replace("|", "\\|")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column holds names, and the others figures."""
    lines = [[_escaped(cell) for cell in line] for line in (headings, *rows)]
    first, *others = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    return "\n".join(
        "| " + " | ".join([name.ljust(first), *map(str.rjust, figures, others)]) + " |"
        for name, *figures in lines
    )

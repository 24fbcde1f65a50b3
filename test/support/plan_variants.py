"""Forms of a compiled program that no compile would give."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from support.commands import SLUICE, execute


class Variants(NamedTuple):
    # Every step on one stream, in the plan's order.
    serial: bytes
    # Each lacks one wait, and has a name that starts with `wait` or `sync`.
    broken: dict[str, bytes]


def variants_of(program):
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "whole")
        whole.write_bytes(program)
        execute(SLUICE.with_name("sluice-plan-variants"), whole, folder)
        files = {path.stem: path.read_bytes() for path in sorted(Path(folder).glob("*.slx"))}
    return Variants(files.pop("serial"), files)

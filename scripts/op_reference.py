"""Prints the op reference from ODS: `python scripts/op_reference.py > docs/ops.md`."""

import json
import re
import shutil
import subprocess
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TITLES = {
    "Callback": "Callbacks and checks",
    "Fft": "FFT",
    "KeyValue": "Key-value store",
    "SparseStorage": "Sparse storage",
}
HEADER = """# Graph ops

<!-- scripts/op_reference.py writes this page from dialects/graph/ops. Edit the .td files. -->

[The input language](language.md) has the types, the upstream ops and the rules that all ops share.

| Family | Ops |
|---|---|"""


class Op(NamedTuple):
    line: int
    name: str
    summary: str
    description: str


def llvm_folder(option: str) -> str:
    config = shutil.which("llvm-config-22") or "llvm-config"
    return subprocess.check_output([config, option], text=True).strip()


def read_family(path: Path) -> list[Op]:
    tablegen = Path(llvm_folder("--bindir"), "llvm-tblgen")
    includes = [f"-I{ROOT}", f"-I{llvm_folder('--includedir')}"]
    records: dict[str, Any] = json.loads(
        subprocess.check_output([tablegen, "--dump-json", *includes, path])
    )
    return sorted(
        Op(
            int(record["!locs"][0].rpartition(":")[2]),
            record["opName"],
            record["summary"],
            textwrap.dedent(record["description"]).strip(),
        )
        for record in map(records.__getitem__, records["!instanceof"]["Op"])
    )


def main() -> None:
    paths = sorted(ROOT.glob("dialects/graph/ops/*.td"))
    families = {TITLES.get(path.stem, path.stem): read_family(path) for path in paths}
    print(HEADER)
    for title, ops in families.items():
        links = ", ".join(f"[`{op.name}`](#graph{op.name})" for op in ops)
        print(f"| {title} | {links} |")
    for title, ops in families.items():
        print(f"\n## {title}")
        for op in ops:
            summary = re.sub("^.", lambda first: first[0].upper(), op.summary)
            print(f"\n### graph.{op.name}\n\n{summary}.\n\n{op.description}")


if __name__ == "__main__":
    main()

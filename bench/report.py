"""Lays out the figures of a run as Markdown."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from bench.cases import SWEEP, TENFOLD
from bench.comparison import mean_speed_up, memory_allowance, speed_up, time_of, without_detect
from bench.figures import IMPORTS, PEERS, VARIANTS, Figures, Findings, Machine, problem_of
from bench.markdown import table
from bench.traffic import floor_microseconds

Rows: TypeAlias = Mapping[str, Findings]


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{2 if ratio < 11 else 1}f}x"


def _quotient(numerator: float | None, denominator: float | None) -> str:
    return format_ratio(numerator / denominator if numerator and denominator else None)


def _microseconds(time: float) -> str:
    return f"{time:,.{1 if time < 100 else 0}f}"


def _megabytes(size: int | None) -> str:
    return "" if size is None else f"{size / 1e6:,.{2 if size < 1e8 else 0}f}"


def time_cell(findings: Findings, contender: str) -> str:
    finding = findings.get(contender, {})
    if "us" not in finding:
        return "fails" if "failure" in finding else ""
    return _microseconds(finding["us"]) + (" (wrong)" if "mismatch" in finding else "")


def _peak(findings: Findings, task: str) -> int | None:
    return findings.get(task, {}).get("peak_bytes")


def _setting(machine: Machine) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    return (
        f"{machine['gpu']}; {machine['cpu']}. {versions}.\n"
        f"A device copy moves {machine['copy_bytes_per_second'] / 1e12:.2f} TB/s, read plus write, "
        f"and an upload {machine['upload_bytes_per_second'] / 1e9:.0f} GB/s."
    )


def _times(rows: Rows) -> Iterator[str]:
    peers = [peer for peer in PEERS if any(peer in findings for findings in rows.values())]
    yield table(
        ["Microseconds", *(PEERS[peer] for peer in peers), "Sluice", "Over the best peer"],
        (
            [
                name,
                *(time_cell(row, each) for each in (*peers, "sluice")),
                format_ratio(speed_up(row)),
            ]
            for name, row in rows.items()
        ),
    )
    means = (format_ratio(mean_speed_up(each)) or "none" for each in (rows, without_detect(rows)))
    yield "Geometric mean: {}. Without `detect`: {}.".format(*means)


def _kernel_count(findings: Findings, task: str) -> str:
    kernels = findings.get(task, {}).get("kernels", [])
    launches = sum(kernel["is_kernel"] for kernel in kernels)
    others = f" + {len(kernels) - launches}" if launches < len(kernels) else ""
    return f"{launches}{others}" if kernels else ""


def _gain_cells(findings: Findings, machine: Machine) -> list[str]:
    cells = [time_cell(findings, variant) for variant in VARIANTS]
    cells.append(_kernel_count(findings, "kernels"))
    traffic = findings.get("traffic", {})
    if "device_bytes" not in traffic:
        return [*cells, "", "", ""]
    floor = floor_microseconds(traffic, machine)
    moved = _megabytes(traffic["host_bytes"] or traffic["device_bytes"])
    over = _quotient(time_of(findings, "sluice"), floor)
    return [
        *cells,
        moved + (" (PCIe)" if traffic["host_bytes"] else ""),
        _microseconds(floor),
        over,
    ]


def _gains(rows: Rows, machine: Machine) -> str:
    return table(
        ["Microseconds", *VARIANTS.values(), "Kernels", "MB to move", "Floor", "Over the floor"],
        ([name, *_gain_cells(findings, machine)] for name, findings in rows.items()),
    )


def _import_cells(findings: Findings) -> list[str]:
    return [
        *(time_cell(findings, contender) for contender in ("sluice", "from_torch")),
        _quotient(time_of(findings, "from_torch"), time_of(findings, "sluice")),
        time_cell(findings, "backend"),
        *(_kernel_count(findings, task) for task in ("kernels", "imported_kernels")),
    ]


def _imports(rows: Rows) -> str:
    return table(
        [
            "Microseconds",
            "By hand",
            IMPORTS["from_torch"],
            "Ratio",
            IMPORTS["backend"],
            "Kernels by hand",
            "Imported",
        ],
        ([name, *_import_cells(findings)] for name, findings in rows.items()),
    )


def _memory_cells(findings: Findings) -> list[str]:
    own, allowance = _peak(findings, "memory"), memory_allowance(findings)
    peers = (_peak(findings, peer) for peer in ("eager", "jax", "padded"))
    pool = findings.get("padded", {}).get("pool_bytes")
    share = f"{own / allowance:.1%}" if own and allowance else ""
    return [*map(_megabytes, (*peers, pool, allowance, own)), share]


def _memory(rows: Rows) -> str:
    return table(
        [
            "Peak MB",
            "Eager",
            "Padded JAX",
            "Padded graph",
            "Its pool",
            "Allowance",
            "Sluice",
            "Share",
        ],
        ([name, *_memory_cells(findings)] for name, findings in rows.items()),
    )


def _sweep_cell(findings: Findings | None) -> str:
    return "" if findings is None else format_ratio(speed_up(findings)) or "fails"


def _sweep(rows: Rows) -> Iterator[str]:
    cases = [case for case in SWEEP if case.name in rows and case.variation]
    variations = list(dict.fromkeys(case.variation for case in cases))
    yield table(
        ["Over eager", *variations],
        (
            [row, *(_sweep_cell(rows.get(f"{row}, {variation}")) for variation in variations)]
            for row in dict.fromkeys(case.row for case in cases)
        ),
    )
    if ratios := {name: ratio for name, row in rows.items() if (ratio := speed_up(row))}:
        least = min(ratios, key=ratios.__getitem__)
        ahead = sum(ratio >= 1 for ratio in ratios.values())
        yield (
            f"Sluice is ahead in {ahead} of {len(rows)} cases. "
            f"Its worst is {least}, at {format_ratio(ratios[least])}."
        )


def _growth_cells(small: Findings, tenfold: Findings) -> list[str]:
    return [
        *(time_cell(findings, "sluice") for findings in (small, tenfold)),
        _quotient(time_of(tenfold, "sluice"), time_of(small, "sluice")),
        *(_megabytes(_peak(findings, "memory")) for findings in (small, tenfold)),
        _quotient(_peak(tenfold, "memory"), _peak(small, "memory")),
    ]


def _growth(rows: Rows) -> str:
    return table(
        [
            "Ten times the size",
            "µs before",
            "µs after",
            "Growth",
            "MB before",
            "MB after",
            "Growth",
        ],
        (
            [name, *_growth_cells(small, rows[f"{name}, {TENFOLD}"])]
            for name, small in rows.items()
            if f"{name}, {TENFOLD}" in rows
        ),
    )


def _problems(rows: Rows) -> Iterator[str]:
    for name, findings in rows.items():
        for task, finding in findings.items():
            if problem := problem_of(finding):
                yield f"- {name}, {task}: `{problem.replace('`', '')}`"


def _kernel_profile(name: str, findings: Findings, task: str = "kernels") -> str:
    return table(
        [name, "Starts at", "Microseconds"],
        (
            [f"`{kernel['name']}`", f"{kernel['start_us']:.1f}", f"{kernel['us']:.1f}"]
            for kernel in findings.get(task, {}).get("kernels", [])
        ),
    )


def report(figures: Figures, with_kernels: bool = False) -> str:
    machine, rows, sweep = figures["machine"], figures.get("table", {}), figures.get("sweep", {})
    blocks = [_setting(machine)]
    imported = {name: findings for name, findings in rows.items() if "from_torch" in findings}
    if any(findings.keys() & {*PEERS, "traffic"} for findings in rows.values()):
        blocks += [*_times(rows), _gains(rows, machine), _memory(rows)]
    if imported:
        blocks.append(_imports(imported))
    if sweep:
        blocks += [*_sweep(sweep), _growth(sweep)]
    if with_kernels:
        blocks += [_kernel_profile(name, findings) for name, findings in rows.items()]
        blocks += [
            _kernel_profile(f"{name}, imported", findings, "imported_kernels")
            for name, findings in imported.items()
        ]
    if problems := [*_problems(rows), *_problems(sweep)]:
        blocks.append("\n".join(problems))
    return "\n\n".join(blocks)

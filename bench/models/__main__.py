"""Checks and times a DLRM and a mixture of experts on a GPU. See docs/performance.md."""

import argparse
import os
import sys

from bench import markdown
from bench.comparison import speed_up
from bench.figures import Findings, problem_of
from bench.models.rows import OURS, PEERS, ROWS, create_measurer
from bench.report import format_ratio, time_cell
from bench.workers import started_workers

PATIENCE_SECONDS = 120


def table(rows: dict[str, Findings]) -> str:
    def cells(name: str, findings: Findings) -> list[str]:
        times = (time_cell(findings, task) for task in PEERS | OURS)
        ratios = (format_ratio(speed_up(findings, ours)) or "none" for ours in OURS)
        return [name, *times, ", ".join(ratios)]

    headings = ["Microseconds", *(PEERS | OURS).values(), "Over the best peer"]
    return markdown.table(headings, [cells(*row) for row in rows.items()])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.models", description=__doc__)
    parser.add_argument("words", nargs="*", help="measure only the rows whose names have all these")
    parser.add_argument("--profile", action="store_true", help="also print the time of each kernel")
    arguments = parser.parse_args()
    cases = [case for case in ROWS if all(word in case.name for word in arguments.words)]
    if not cases:
        parser.error(f"no row matches; the rows are: {'; '.join(case.name for case in ROWS)}")

    # Dynamo gives up on a function with a graph break in a loop, and then for every backend. So
    # the peers have processes of their own.
    ours = [*OURS, *(["kernels"] if arguments.profile else [])]
    jobs = [[(case, task) for task in tasks] for case in cases for tasks in (PEERS, ours)]
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    rows: dict[str, Findings] = {}
    with started_workers(create_measurer, jobs) as workers:
        for worker in workers:
            worker.wait_until_prepared()
        for worker in workers:
            for (case, task), finding in worker.findings(PATIENCE_SECONDS):
                rows.setdefault(case.name, {})[task] = finding
                outcome = time_cell(rows[case.name], task)
                print(f"{case.name}: {task} {outcome} {problem_of(finding)}", file=sys.stderr)
                for kernel in finding.get("kernels", []):
                    print(f"{kernel['start_us']:10.1f} {kernel['us']:8.1f}  {kernel['name']}")
    print(table(rows))
    return int(any(problem_of(findings[task]) for findings in rows.values() for task in OURS))


if __name__ == "__main__":
    sys.exit(main())

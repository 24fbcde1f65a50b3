"""Checks and then times Sluice beside PyTorch and JAX on a GPU. See docs/performance.md."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

from bench.cases import WORKLOADS
from bench.chart import chart
from bench.figures import PEERS, Figures, Findings, problem_of
from bench.plan import create_measurer, row_jobs, sweep_job
from bench.report import report
from bench.workers import Worker, started_workers

PARTS = ("table", "imports", "sweep")
WORKER_ENVIRONMENT = {
    # Many processes share the GPU and the cores.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="those of the table")
    add("--profile", action="store_true", help="also print the time of each kernel")
    add("--patience", type=float, default=120, metavar="SECONDS", help="for one measurement")
    add("--json", type=Path, metavar="PATH", help="write the figures here as they come")
    add("--chart", type=Path, metavar="PATH", help="draw the table here, as SVG")
    add("--load", type=Path, metavar="PATH", help="measure nothing, and report this JSON file")
    return parser.parse_args()


def measure(arguments: argparse.Namespace) -> Figures:
    started = time.monotonic()
    jobs = row_jobs(arguments.workloads, arguments.parts, arguments.peers)
    rows = len(jobs)
    if "sweep" in arguments.parts:
        jobs.append(sweep_job(arguments.workloads))

    def collect(worker: Worker, cases: dict[str, Findings]) -> None:
        for (case, task), finding in worker.findings(arguments.patience):
            cases.setdefault(case.name, {})[task] = finding
            outcome = f"{finding['us']:,.1f} us" if "us" in finding else ""
            problem = problem_of(finding)
            line = f"[{time.monotonic() - started:4.0f} s] {case.name}: {task} {outcome} {problem}"
            print(line.rstrip(), file=sys.stderr, flush=True)
            if arguments.json:
                arguments.json.write_text(json.dumps(figures, indent=1) + "\n")

    os.environ.update(WORKER_ENVIRONMENT | dict(os.environ))
    with started_workers(create_measurer, jobs) as workers:
        from bench.machine import describe_machine

        for worker in workers:
            worker.wait_until_prepared()
        figures = Figures(machine=describe_machine(), table={}, sweep={})
        for index, worker in enumerate(workers):
            collect(worker, figures["table"] if index < rows else figures["sweep"])
    return figures


def sluice_has_failed(figures: Figures) -> bool:
    return any(
        "failure" in finding or "mismatch" in finding
        for findings in (*figures.get("table", {}).values(), *figures.get("sweep", {}).values())
        for task, finding in findings.items()
        if task not in PEERS
    )


def main() -> int:
    arguments = parse_arguments()
    try:
        figures = json.loads(arguments.load.read_text()) if arguments.load else measure(arguments)
        print(report(figures, arguments.profile))
        if arguments.chart:
            arguments.chart.write_text(chart(figures["table"], figures["machine"]["gpu"]))
    except (OSError, ImportError, json.JSONDecodeError) as error:
        sys.exit(f"error: {error}")
    return int(sluice_has_failed(figures))


if __name__ == "__main__":
    sys.exit(main())

"""Runs tasks in other processes, so that a crash or a hang costs one figure and not the run.

All workers prepare at once. Then they take turns, and each has the machine to itself.
"""

import contextlib
import multiprocessing
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Protocol, TypeAlias

from bench.cases import Case
from bench.figures import Finding

Task: TypeAlias = tuple[Case, str]


class Measurer(Protocol):
    def prepare(self, case: Case, task: str) -> None: ...
    def measure(self, case: Case, task: str) -> Finding: ...
    def verify(self) -> None: ...


def _serve(create: Callable[[], Measurer], tasks: Sequence[Task], parent: Connection) -> None:
    measurer = create()
    for task in tasks:
        # Measuring meets the same failure, and reports it.
        with contextlib.suppress(Exception):
            measurer.prepare(*task)
    parent.send(None)
    while task := parent.recv():
        try:
            finding = measurer.measure(*task)
        except Exception as error:
            traceback.print_exc(limit=-4)
            cause = str(error).strip().partition("\n")[0][:300]
            finding = Finding(failure=f"{type(error).__name__}: {cause}")
        try:
            measurer.verify()
        except Exception as error:
            parent.send((Finding(failure=str(error)) | finding, False))
            return
        parent.send((finding, True))


class Worker:
    """Starts to prepare its tasks at once."""

    def __init__(self, create: Callable[[], Measurer], tasks: Sequence[Task]) -> None:
        self._create = create
        self._tasks = tasks
        self._start(tasks)

    def _start(self, tasks: Sequence[Task]) -> None:
        context = multiprocessing.get_context("spawn")
        self._child, parent = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._create, tasks, parent))
        self._process.start()
        parent.close()

    def wait_until_prepared(self) -> None:
        with contextlib.suppress(EOFError):
            self._child.recv()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def _ask(self, task: Task, patience: float) -> tuple[Finding, bool]:
        """Also says whether the process can go on."""
        try:
            self._child.send(task)
            if not self._child.poll(patience):
                return Finding(failure=f"no answer in {patience:g} s"), False
            answer: tuple[Finding, bool] = self._child.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            return Finding(failure=f"the process ended with status {self._process.exitcode}"), False
        return answer

    def findings(self, patience: float) -> Iterator[tuple[Task, Finding]]:
        """Gives each task `patience` seconds."""
        is_usable = True
        for index, task in enumerate(self._tasks):
            if not is_usable:
                self.stop()
                self._start(self._tasks[index:])
                self.wait_until_prepared()
            finding, is_usable = self._ask(task, patience)
            yield task, finding
        self.stop()


@contextlib.contextmanager
def started_workers(
    create: Callable[[], Measurer], jobs: Sequence[Sequence[Task]]
) -> Iterator[list[Worker]]:
    with contextlib.ExitStack() as stack:
        workers = []
        for tasks in jobs:
            workers.append(Worker(create, tasks))
            stack.callback(workers[-1].stop)
        yield workers

"""Holds the schedule of one random graph to its meaning, and to the checker."""

import json
import os
import re
import signal
import tempfile
from pathlib import Path

import numpy as np

from sluice import CompileError, OutOfMemoryError
from support.checks import assert_same
from support.commands import sluice, sluice_opt
from support.plan_variants import variants_of
from support.random_plans import RandomPlan
from support.running import Context, compile_file

ADVERSARIES = range(1, 9)


class Trial:
    def __init__(self, seed, device="cpu"):
        self.plan, self.device = RandomPlan(seed), device
        self.folder = tempfile.TemporaryDirectory()
        self.source = Path(self.folder.name, "plan.mlir")
        self.source.write_text(self.plan.text)
        rng = np.random.default_rng(seed)
        inputs = [rng.integers(-50, 50, (3, length)) for length in self.plan.lengths]
        self.calls = [(arguments, self.plan.evaluate(*arguments)) for arguments in inputs]
        self.has_tight_limit = self.plan.is_fixed and self._try_tight_limit()
        if not self.has_tight_limit:
            self.flags = self.plan.flags
            self.program = compile_file(self.source, *self.flags)

    def _try_tight_limit(self):
        """Asks for less memory than the usual plan takes. A refusal is in order."""
        peak = json.loads(sluice("explain", self.source, "--json").stdout)["peak_bytes"]
        self.flags = ["--memory-limit", str(peak - 1)]
        try:
            self.program = compile_file(self.source, *self.flags)
            self.check_run(self.program)
        except CompileError as refusal:
            if "but the limit is" not in str(refusal):
                raise
            return False
        except OutOfMemoryError:
            return False
        return True

    def check_run(self, program, adversary=0):
        context = Context(program, self.device, adversary=adversary)
        for (state, a, b), (new_state, expected) in self.calls:
            updated = state.copy()
            for result, reference in zip(context.run(updated, a, b), expected, strict=True):
                assert_same(result, reference)
            assert_same(updated, new_state)

    def check_every_order(self):
        """The serial run, the usual one and the adversaries' all give what NumPy does."""
        self.variants = variants_of(self.program)
        self.check_run(self.variants.serial)
        for adversary in [0, *ADVERSARIES] if self.device == "cpu" else [0]:
            self.check_run(self.program, adversary)

    def check_each_wait_is_missed(self):
        """The checker accepts the plan, and refuses it without any one wait or sync."""
        lines = sluice("compile", self.source, "--emit", "stream", *self.flags).stdout.splitlines()
        waits = [at for at, line in enumerate(lines) if re.search(r"stream\.(wait|sync) ", line)]
        plans = [lines, *(lines[:at] + lines[at + 1 :] for at in waits)]
        file = self.source.with_name("variants.mlir")
        file.write_text("\n// -----\n".join("\n".join(plan) for plan in plans))
        checked = sluice_opt(
            file, "--split-input-file", "--sluice-verify-ordering", status=1 if waits else 0
        )
        assert checked.stderr.count("is not ordered after") == len(waits)
        assert checked.stdout.count("func.func @f") == 1

    def is_exposed(self, broken):
        """Whether an adversary makes that plan go wrong, crash or loop for ever."""
        child = os.fork()
        if child == 0:
            status = 1
            try:
                signal.setitimer(signal.ITIMER_PROF, 2)
                for adversary in ADVERSARIES:
                    self.check_run(broken, adversary)
                status = 0
            finally:
                os._exit(status)
        return os.waitpid(child, 0)[1] != 0

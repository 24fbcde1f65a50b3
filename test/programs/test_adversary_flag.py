import numpy as np
import pytest

from support.commands import run
from support.plan_variants import variants_of
from support.running import compile_text

TWO_DEVICES = """func.func @f(%x: tensor<?xi64>) -> (tensor<?xi64> {graph.device = 1}) {
  %squares = arith.muli %x, %x : tensor<?xi64>
  return %squares : tensor<?xi64>
}"""


@pytest.fixture
def results_of(tmp_path):
    def run_with_each_seed(content):
        program, x, y = (tmp_path / name for name in ("f.slx", "x.npy", "y.npy"))
        program.write_bytes(content)
        np.save(x, np.arange(4))
        for seed in range(1, 5):
            run(program, [x], [y], "--adversary", seed)
            yield np.load(y).tolist()

    return run_with_each_seed


def test_the_flag_exposes_a_missing_wait_and_nothing_else(results_of):
    program = compile_text(TWO_DEVICES)
    (broken,) = variants_of(program).broken.values()
    assert all(result == [0, 1, 4, 9] for result in results_of(program))
    assert any(result != [0, 1, 4, 9] for result in results_of(broken))


def test_the_flag_is_refused_on_a_gpu():
    refusal = run("f.slx", [], [], "--adversary", 1, device="cuda", status=2)
    assert "--adversary runs only on the CPU" in refusal.stderr

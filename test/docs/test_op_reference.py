import shutil
import sys

import pytest

from bench.paths import REPOSITORY
from support.commands import execute


@pytest.mark.skipif(not shutil.which("llvm-config-22"), reason="no LLVM")
def test_the_op_reference_is_current():
    generated = execute(sys.executable, REPOSITORY / "scripts" / "op_reference.py").stdout
    assert (REPOSITORY / "docs" / "ops.md").read_text() == generated

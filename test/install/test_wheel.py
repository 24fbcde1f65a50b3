"""The wheel, as a user outside the checkout meets it."""

import os
import subprocess
import sys
import sysconfig
import zipfile

import numpy as np
import pytest

from bench.paths import BUILD, REPOSITORY
from support.checks import assert_same
from support.commands import PULL, execute
from support.pages import blocks_of

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists(), reason="only the binaries are here"
)

PIP_WHEEL = ["-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index", REPOSITORY]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Packs what is built already, by the real rules, to spare a second compile."""
    folder = tmp_path_factory.mktemp("wheel")
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(Prebuilt NONE)
        add_custom_target(sluice)
        add_custom_target(sluice-python)
        install(SCRIPT [[{BUILD}/cmake_install.cmake]] COMPONENT Wheel)""")
    execute(
        sys.executable, *PIP_WHEEL, "-w", folder, f"--config-settings=cmake.source-dir={folder}"
    )
    return next(folder.glob("sluice-*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """An environment that borrows NumPy and the like from this one."""
    folder = tmp_path_factory.mktemp("environment")
    execute(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = ["-m", "pip", "--python", folder / "bin" / "python"]
    execute(sys.executable, *pip, "install", "--no-deps", "--no-index", wheel)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder


def test_the_readmes_example_runs(installed, tmp_path):
    example = next(b for b in blocks_of(REPOSITORY / "README.md") if b.language == "python")
    (tmp_path / "example.py").write_text(example.text)
    printed = execute(installed / "bin" / "python", "-I", tmp_path / "example.py").stdout
    assert printed == "[3 7] 0.5\n"


def test_the_command_runs(installed, tmp_path):
    np.save(tmp_path / "table.npy", np.eye(3, dtype=np.float32))
    np.save(tmp_path / "ids.npy", [2, 0, 2])
    files = [f"--input={tmp_path}/{name}.npy" for name in ("table", "ids")]
    execute(installed / "bin" / "sluice", "run", PULL, *files, f"--output=rows={tmp_path}/r.npy")
    assert_same(np.load(tmp_path / "r.npy"), [0, 2])


def test_only_the_systems_own_libraries_come_from_outside(installed):
    [package] = installed.glob("lib/*/site-packages/sluice")
    for binary in (package / "bin" / "sluice", *package.glob("_native*.so")):
        found = (
            line.split() for line in execute("ldd", binary).stdout.splitlines() if "=>" in line
        )
        outside = {name.split(".")[0] for name, _, path, *_ in found if str(package) not in path}
        assert outside <= {"libc", "libgcc_s", "libm", "libstdc++", "libz"}


def test_it_has_types_and_licences(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {"sluice/py.typed", "sluice/_native/__init__.pyi"} <= set(names)
    assert "sluice/licences/nanobind.txt" in names


def test_a_missing_library_is_named_with_its_remedy(tmp_path):
    without_fmt = f"-DCMAKE_FIND_ROOT_PATH={tmp_path} -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY"
    done = subprocess.run(
        [sys.executable, *PIP_WHEEL, "-w", tmp_path],
        env=os.environ | {"CMAKE_ARGS": without_fmt},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "fmt" in done.stderr.split("CMake Error")[1]
    assert "apt-get install clang-22" in done.stderr

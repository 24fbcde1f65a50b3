"""`cmake --install`, as a user outside the checkout meets it."""

import pytest

from bench.paths import BUILD, EXAMPLES
from support.commands import PULL, execute

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists(), reason="only the binaries are here"
)


def install(folder, *flags):
    """Moves it afterwards, so that no path can be baked in."""
    execute("cmake", "--install", BUILD, "--prefix", folder / "first", *flags)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return install(tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    return install(tmp_path_factory.mktemp("runtime"), "--component", "Runtime")


def configure(source, build, prefix, status=0):
    flags = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"]
    return execute("cmake", "-S", source, "-B", build, *flags, status=status)


def test_a_c_program_needs_only_the_runtime(whole, runtime, tmp_path):
    execute(whole / "bin" / "sluice", "compile", PULL, "--target", "cpu", "-o", tmp_path / "p.slx")
    configure(EXAMPLES / "c", tmp_path, runtime)
    execute("cmake", "--build", tmp_path)
    assert execute(tmp_path / "pull", tmp_path / "p.slx").stdout == "row 0: 0 1\nrow 2: 20 21\n"
    assert "error: " in execute(tmp_path / "pull", PULL, status=1).stderr
    assert not list(runtime.rglob("*ompiler*"))


def test_nothing_is_loaded_from_the_build_folder(whole):
    for command in ("sluice", "sluice-opt"):
        libraries = execute("ldd", whole / "bin" / command).stdout
        assert f"libsluice-compiler.so => {whole}" in libraries
        assert str(BUILD) not in libraries


def test_a_cpp_program_builds_compiles_and_runs_a_graph(whole, runtime, tmp_path):
    refusal = configure(EXAMPLES / "cpp", tmp_path / "refused", runtime, status=1)
    assert "Compiler is not installed" in refusal.stderr
    configure(EXAMPLES / "cpp", tmp_path, whole)
    execute("cmake", "--build", tmp_path)
    for _ in ("compiles", "finds the entry"):
        printed = execute(tmp_path / "confident", tmp_path / "cache").stdout
        assert printed == "row 0: class 1\nrow 3: class 2\n"
        assert len(list((tmp_path / "cache").iterdir())) == 1

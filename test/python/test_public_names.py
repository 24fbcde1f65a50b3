"""public_names.txt lists the released API. It may gain lines, and a line optional parameters."""

import inspect
import pkgutil
from pathlib import Path

import sluice


def spell(path, thing):
    if not inspect.isfunction(thing) or thing.__name__ == "<lambda>":
        return path
    parameters = [
        one.replace(annotation=one.empty)
        for one in inspect.signature(thing).parameters.values()
        if not one.name.startswith("_")
    ]
    return f"{path}{inspect.Signature(parameters)}"


def members(path, owner):
    names = {*dir(owner), *getattr(owner, "__annotations__", ())} - {*dir(Exception)}
    for name in sorted(name for name in names if not name.startswith("_")):
        thing = getattr(owner, name, None)
        yield spell(f"{path}{name}", thing)
        if inspect.ismodule(thing) or inspect.isclass(thing):
            yield from members(f"{path}{name}.", thing)


def test_the_public_names_change_only_on_purpose():
    expected = Path(__file__).with_name("public_names.txt").read_text().splitlines()
    assert [*members("", sluice)] == expected
    assert {*sluice.__all__} == {"__version__", *(n for n in dir(sluice) if n[0] != "_")}
    modules = {module.name for module in pkgutil.iter_modules(sluice.__path__)}
    assert {name for name in modules if name[0] != "_"} <= {*sluice.__all__}

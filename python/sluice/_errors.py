"""What Sluice raises. An exception of a callback's comes back as itself."""


class Error(Exception):
    """The base of Sluice's exceptions."""


class TraceError(Error):
    """A function did something that `sluice.jit` or `sluice.from_torch` cannot trace."""


class CompileError(Error):
    """The compiler refused a program. The message has its diagnostics."""


class LoadError(Error):
    """Not a .slx file, a damaged one, or one of a later version."""


class ArgumentError(Error, ValueError):
    """An argument does not fit the program."""


class CheckError(Error):
    """A step refused its data: an id out of range, say. No later state update has happened."""


class DeviceError(Error):
    """There is no such device, the program has no code for it, or it failed."""


class OutOfMemoryError(DeviceError, MemoryError):
    """The device is full, or a step would pass the program's memory limit."""

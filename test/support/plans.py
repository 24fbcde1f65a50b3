"""What a program was compiled into."""

import re

from support.running import compile_text


def commands(source):
    """In order: each library kernel's name, "launch" for a generated one, "if" for a branch, and
    "copy" for a copy within the device."""
    plan = compile_text(source, "--emit", "stream", "--target", "cpu").decode()
    pattern = r'stream\.(?:call "(\w+)"|(launch|if)\b|(copy)(?!.*host))'
    return ["".join(names) for names in re.findall(pattern, plan)]

import os
from pathlib import Path

import lit.formats

config.name = "Sluice"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["released"]
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([*config.tool_folders, config.environment["PATH"]])
config.substitutions.append(("%examples", f"{config.test_source_root}/../examples"))
if config.has_cuda:
    config.available_features.add("cuda-toolkit")

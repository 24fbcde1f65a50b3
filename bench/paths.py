"""Where the programs and the build are."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
EXAMPLES = REPOSITORY / "examples"
BUILD = Path(os.environ.get("SLUICE_BUILD", REPOSITORY / "build"))

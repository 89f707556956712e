"""Installs the packages of one extra of pyproject.toml, or for "build" those needed to build and run.

"lowest" installs nothing, and prints pip constraints that pin each package to the lowest version allowed.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
groups = settings["project"]["optional-dependencies"]
needed = [*settings["build-system"]["requires"], *settings["project"]["dependencies"]]
groups["build"] = ["cmake", "ninja", *needed]
if sys.argv[1] == "lowest":
    print("\n".join(needed + groups["cluster"]).replace(">=", "=="))
else:
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", *groups[sys.argv[1]]]))

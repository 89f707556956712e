"""Installs the packages of one extra of pyproject.toml, or for "build" those needed to build and run.

"lowest build" and "lowest run" install nothing, and print the pip constraints of the lowest versions allowed.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
groups = settings["project"]["optional-dependencies"]
building, running = settings["build-system"]["requires"], settings["project"]["dependencies"]
groups["build"] = ["cmake", "ninja", *building, *running]
if sys.argv[1] == "lowest":
    print("\n".join(building if sys.argv[2] == "build" else running + groups["cluster"]).replace(">=", "=="))
else:
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", *groups[sys.argv[1]]]))

"""Installs the packages of one extra of pyproject.toml, or for "build" those needed to build and run."""

import subprocess
import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
groups = settings["project"]["optional-dependencies"]
groups["build"] = [
    "cmake",
    "ninja",
    *settings["build-system"]["requires"],
    *settings["project"]["dependencies"],
]
sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", *groups[sys.argv[1]]]))

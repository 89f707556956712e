"""Runs clang-tidy once on each unit of C++ of the build in build/dev, on every core."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

root = Path(__file__).resolve().parents[1]
commands = json.loads((root / "build/dev/compile_commands.json").read_text())
# A kernel is compiled three times. Sorting keeps the widest version, whose code the others mostly share.
commands.sort(key=lambda entry: "VECTOR_BITS=512" in entry["command"])
folders = [root / name for name in ("src", "bindings", "tests", "bench", "examples")]
ours = {
    str(file): entry
    for entry in commands
    for file in [Path(entry["file"])]
    if file.parent.name == "Unity" or (file.suffix == ".cpp" and any(map(file.is_relative_to, folders)))
}
for entry in ours.values():  # Only the compiler that made a precompiled header can read it.
    entry["command"] = re.sub(r"(-Xclang )?-include(-pch)? (-Xclang )?\S*cmake_pch\S*", "", entry["command"])
database = root / "build/tidy"
database.mkdir(exist_ok=True)
(database / "compile_commands.json").write_text(json.dumps(list(ours.values())))


def passes(file: str) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(database), "--extra-arg=-w", file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


with ThreadPoolExecutor(os.cpu_count()) as pool:
    results = list(pool.map(passes, ours))
print(f"clang-tidy: {sum(results)} of {len(results)} units clean")
sys.exit(not results or not all(results))

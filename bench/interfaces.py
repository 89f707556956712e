"""Every job through C++, Python and the command, on one thread and at three sizes that nothing was tuned to.

It prints a Markdown table of processor times. A job that is quick at its largest size also runs at ten times
that size. Arguments choose jobs by name.
RANDLANG_ISA=avx2 times that path.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

from harness import best_times, report

# isort: split
import randlang as rl
from interface_cases import Case, processor_time
from interface_jobs import JOBS

CORE = Path(__file__).parents[1] / "build/dev/bench/bench_core"
COMMAND = Path(sys.executable).with_name("randlang")
QUICK_SECONDS = 0.15


def seconds(job):
    """The best of the runs that fit in a moment."""
    end, times = processor_time() + QUICK_SECONDS, []
    while processor_time() < end:
        times += best_times(job, repeats=1, clock=processor_time)
    return min(times)


def run(*command):
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def shown(time):
    if time is None:
        return ""
    scale, unit = (1, "s") if time >= 1 else (1e3, "ms") if time >= 1e-3 else (1e6, "µs")
    return f"{float(f'{time * scale:.2g}'):g} {unit}"


def row(name, core, case, python, command):
    times = [None, seconds(lambda: python(case)), None]
    if core:
        times[0] = float(subprocess.check_output([CORE, core, *map(str, case.size)]))
    if command:
        words = command(case).split()
        times[2] = seconds(lambda: run(COMMAND, *words))
    print(f"| {name} | {case} | {' | '.join(map(shown, times))} |", flush=True)
    return times[1]


def start_up():
    numpy, package, usage = best_times(
        lambda: run(sys.executable, "-c", "import numpy"),
        lambda: run(sys.executable, "-c", "import randlang"),
        lambda: run(COMMAND, "--help"),
        repeats=10,
        clock=processor_time,
    )
    report("import randlang against import numpy", package / numpy, at_most=2, detail=shown(package))
    report("randlang --help against import numpy", usage / numpy, at_most=2, detail=shown(usage))


def writing(format, case):
    """Against the slower of sampling alone and of a plain, synced write of as many bytes."""
    path = Path("corpus")
    rl.write_corpus(case.language, path, format=format, sentences=case.count)
    block, blocks = os.urandom(1 << 20), path.stat().st_size >> 20

    def disk():
        with open("plain", "wb") as file:
            file.writelines(block for _ in range(blocks))
            os.fsync(file.fileno())

    ours, *floors = best_times(
        lambda: rl.write_corpus(case.language, path, format=format, sentences=case.count),
        lambda: sum(1 for _ in case.language.stream(case.count)),
        disk,
        repeats=3,
    )
    detail = f"{blocks} MiB: {shown(ours)}; sampling {shown(floors[0])}, disk {shown(floors[1])}"
    report(
        f"writing {format} at N = {case.N:g} against its floor",
        max(floors) / ours,
        at_least=0.5,
        detail=detail,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    wanted = sys.argv[1:]
    compileall.compile_dir(Path(rl.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(f"{rl.instruction_set()}\n\n| job | input | C++ | Python | command |\n|---|---|--:|--:|--:|")
        for name, core, sizes, python, command in JOBS:
            kind, *sizes = sizes if callable(sizes[0]) else (Case, *sizes)
            if any(word in name for word in wanted) if wanted else "torch" not in name or find_spec("torch"):
                python(kind(*sizes[0]))  # loads what the job imports
                for size in sizes:
                    took = row(name, core, kind(*size), python, command)
                if took < QUICK_SECONDS and size[-1] > 1:
                    row(name, core, kind(*size[:-1], 10 * size[-1]), python, command)
        if not wanted or "floors" in wanted:
            start_up()
            for format in "text", "bin":
                writing(format, Case(53, 0.07, 777, 0, 5e6))
                writing(format, Case(777_777, 0.07, 1e9, 0, 3e5))
        os.chdir("/")

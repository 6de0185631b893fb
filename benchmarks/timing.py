"""Stopwatches shared by the speed benchmarks."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from inkprism.app.workflows.capture import capture_simulated
from inkprism.drivers.simulated import InstantClock

SIZES = {"usual": (752, 480), "large": (2448, 2048)}  # 13.9 times the pixels
INKPRISM = Path(sys.executable).with_name("inkprism")
# The window is timed in a process of its own, which shares the documents made here.
_scratch = TemporaryDirectory()
SCRATCH = Path(os.environ.setdefault("INKPRISM_BENCHMARK_FOLDER", _scratch.name))
SCRATCH.mkdir(parents=True, exist_ok=True)
MEASURED = defaultdict(list)
"""Each feature's seconds and peak megabytes, at each size in turn."""
# A child's peak memory starts from its parent's, so a small go-between starts it.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status and 1)
"""


def show(name, text):
    print(f"  {name:52}{text}", flush=True)


def seconds_of(work, runs=3):
    """The median time of a call."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[runs // 2]


def process(*command, runs=3):
    """The median seconds of a whole process, and its peak megabytes."""
    words = [sys.executable, "-c", _MEASURE, *map(os.fspath, command)]
    return sorted(tuple(map(float, subprocess.check_output(words).split())) for _ in range(runs))[runs // 2]


def time_call(name, work, runs=3):
    """Memory is that of the arrays and objects which the call holds at once."""
    seconds = seconds_of(work, runs)
    tracemalloc.start()
    work()
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    _note(f"API: {name}", seconds, megabytes)


def time_command(name, *arguments, runs=3):
    seconds, megabytes = process(INKPRISM, *arguments, runs=runs)
    _note(f"Command: {name}", seconds, megabytes)


def _note(name, seconds, megabytes):
    growth = "".join(
        f"; {seconds / s:.1f} and {megabytes / m:.1f} × the usual" for s, m in MEASURED[name][:1]
    )
    MEASURED[name].append((seconds, megabytes))
    show(name, f"{seconds:.3f} s, {megabytes:.0f} MB{growth}")


def captured(scene, size):
    path = SCRATCH / f"{scene}-{size}.h5"
    if not path.exists():
        capture_simulated(path, scene, size=SIZES[size], clock=InstantClock())
    return path


def batch_folder(size):
    """Eight names for one capture."""
    folder = SCRATCH / f"batch {size}"
    if not folder.exists():
        folder.mkdir()
        for number in range(8):
            (folder / f"{number}.h5").hardlink_to(captured("cheque", size))
    return folder

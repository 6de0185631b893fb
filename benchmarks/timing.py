"""Stopwatches shared by the speed benchmarks."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from inkprism.app.workflows.capture import capture_simulated
from inkprism.drivers.simulated import InstantClock

SIZES = {"usual": (752, 480), "large": (2448, 2048)}
INKPRISM = Path(sys.executable).with_name("inkprism")
_scratch = TemporaryDirectory()
SCRATCH = Path(_scratch.name)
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
    show(f"API: {name}", f"{seconds_of(work, runs):.3f} s")


def time_command(name, *arguments, runs=3):
    seconds, megabytes = process(INKPRISM, *arguments, runs=runs)
    show(f"Command: {name}", f"{seconds:.2f} s, {megabytes:.0f} MB")
    return seconds


@cache
def captured(scene, size):
    path = SCRATCH / f"{scene}-{size}.h5"
    return capture_simulated(path, scene, size=SIZES[size], clock=InstantClock()).path

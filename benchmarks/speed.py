"""Time every feature through the Python API, the command line and the window, on simulated documents.

    python benchmarks/speed.py [PART...] [--size usual|large] [--peer SCRIPT]

The peer is a script of the paper's ink method, run as: SCRIPT CUBE.hdr LABELS.png
"""

import argparse
import subprocess
import sys
from pathlib import Path

import speed_scans
import speed_spectral
from timing import SIZES


def window(size, options):
    """In a fresh process, so that stalls from loading libraries count."""
    subprocess.run([sys.executable, Path(__file__).with_name("speed_window.py"), size], check=True)


PARTS = {
    part.__name__: part
    for part in (
        speed_spectral.sweeps,
        speed_spectral.files,
        speed_spectral.inks,
        speed_spectral.maps,
        speed_scans.writers,
        speed_scans.showthrough,
        speed_scans.codes,
        speed_scans.cases,
        window,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--size", choices=SIZES)
    parser.add_argument("--peer")
    options = parser.parse_args()
    for name in options.parts or PARTS:
        for size in [options.size] if options.size else SIZES:
            print(f"{name}, {size}")
            PARTS[name](size, options)

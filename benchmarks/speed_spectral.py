"""Speed of capture, files, inks and maps."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import spectral
from timing import (
    INKPRISM,
    SCRATCH,
    SIZES,
    batch_folder,
    captured,
    process,
    seconds_of,
    show,
    time_call,
    time_command,
)

from inkprism import compute_map
from inkprism.analysis.inks import compare_entries, segment_inks
from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.spectral import transforms
from inkprism.app.workflows.calibrate.bench import simulator_profile
from inkprism.app.workflows.capture import capture
from inkprism.app.workflows.rig.choosing import DEFAULT_BANDS_NM, QUICK_BANDS_NM
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import open_cube
from inkprism.drivers.simulated import InstantClock, simulated_rig


def sweeps(size, options):
    for name, bands in (("33 bands", []), ("5 bands", ["--quick"])):
        frame = "{}x{}".format(*SIZES[size])
        command = [INKPRISM, "capture", SCRATCH / f"{size} {name}.h5", "--simulate", "--size", frame, *bands]
        answer = json.loads(subprocess.check_output([*command, "--json"]))
        ratio = answer["seconds"] / answer["device_seconds"]
        show(f"Command: sweep of {name}", f"{answer['seconds']:.2f} s, {ratio:.3f} × the devices' time")
    profile, held = simulator_profile(SIZES[size], DEFAULT_BANDS_NM), []
    rig = simulated_rig("cheque", SIZES[size], InstantClock())
    tracemalloc.start()
    for _ in range(50):
        capture(SCRATCH / "again.h5", profile, QUICK_BANDS_NM, rig=rig).path.unlink()
        held.append(tracemalloc.get_traced_memory()[0] / 2**20)
    tracemalloc.stop()
    show("API: memory after 5 and after 50 captures", f"{held[4]:.0f} MB, {held[-1]:.0f} MB")
    if size == "usual":
        time_command("calibrate", "calibrate", SCRATCH / "rig.h5", "--simulate", runs=1)


def as_envi(size):
    """The cheque as a line scanner would store it, which the peer can read too."""
    path, cube = SCRATCH / f"{size}.hdr", open_cube(captured("cheque", size))
    if not path.exists():
        counts = (np.nan_to_num(cube.window(), nan=1).clip(0, 6) * 10_000).astype(np.uint16)
        keys = {"wavelength": cube.wavelengths_nm, "reflectance scale factor": 10_000}
        spectral.envi.save_image(str(path), np.moveaxis(counts, 0, 2), interleave="bsq", metadata=keys)
    return path


def files(size, options):
    for name, path in (("ENVI", as_envi(size)), ("a capture", captured("cheque", size))):
        time_call(f"open {name} and read a band", lambda path=path: open_cube(path).band(0))
    for suffix in (".h5", ".tif"):
        time_command(
            f"convert ENVI to {suffix}", "convert", as_envi(size), SCRATCH / f"copy{suffix}", "--force"
        )
    folder = batch_folder(size)
    for jobs in ("1", "2"):
        arguments = "batch", "inks", folder, "--out", SCRATCH / "batch", "--force", "--jobs", jobs
        time_command(f"batch of 8 captures, --jobs {jobs}", *arguments, runs=1)


def inks(size, options):
    path, out = as_envi(size), SCRATCH / "inks"
    time_command("inks, ENVI", "inks", path, "--out", out, "--force")
    if options.peer:  # turn about, since the machine's speed drifts
        commands = (
            (INKPRISM, "inks", path, "--out", out, "--force"),
            (sys.executable, options.peer, path, SCRATCH / "peer.png"),
        )
        ours, theirs = np.median(
            [[process(*command, runs=1) for command in commands] for _ in range(5)], axis=0
        )
        show("Peer", f"{theirs[0]:.2f} s, {theirs[1]:.0f} MB; ours is {ours[0] / theirs[0]:.2f} ×")
    time_command("inks, a capture", "inks", captured("cheque", size), "--out", out, "--force")
    halves = [f"{x},0,{SIZES[size][0] // 2},{SIZES[size][1]}" for x in (0, SIZES[size][0] // 2)]
    time_command("inks compare", "inks", "compare", path, halves[0], path, halves[1])
    time_command("mask", "mask", path, "--out", SCRATCH / "mask.png", "--force")
    time_command("map mnf", "map", path, "mnf", "--out", SCRATCH / "map", "--force")
    cube = open_cube(path)
    left = np.broadcast_to(np.arange(cube.columns) < cube.columns // 2, cube.page_shape)
    time_call("segment_inks", lambda: segment_inks(cube))
    time_call("compare_entries, two half pages", lambda: compare_entries(cube, left, cube, ~left))
    time_call("text_mask", lambda: text_mask(cube))
    time_call("compute_map, MNF", lambda: compute_map(cube, "mnf", writing_only=True))


def maps(size, options):
    values = open_cube(as_envi(size)).window()
    cube, image = Cube(values, Kind.REFLECTANCE), np.ascontiguousarray(np.moveaxis(values, 0, 2))
    references = image[100, 100:103]

    def their_mnf():
        return spectral.mnf(spectral.calc_stats(image), spectral.noise_from_diffs(image)).reduce(image, num=3)

    pairs = {
        "PCA": (
            lambda: transforms.fit_pca(cube).project(cube),
            lambda: spectral.principal_components(image).reduce(num=3).transform(image),
        ),
        "MNF": (lambda: transforms.fit_mnf(cube).project(cube), their_mnf),
        "spectral angles": (
            lambda: transforms.spectral_angles(cube, references),
            lambda: spectral.spectral_angles(image, references),
        ),
    }
    for name, calls in pairs.items():
        ours, theirs = map(seconds_of, calls)
        show(f"API: {name}", f"{ours:.3f} s, {theirs / ours:.1f} × as fast as Spectral Python")

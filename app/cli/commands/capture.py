"""``inkprism capture``."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths

if TYPE_CHECKING:
    from inkprism.app.workflows.capture import CaptureResult


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "capture", "capture a document as a spectral cube", _run)
    parser.add_argument("file", type=Path, nargs="?", metavar="OUT.h5")
    parser.add_argument("--case", type=Path, metavar="CASE", help="capture into this case, as an exhibit")
    parser.add_argument(
        "--profile", type=Path, metavar="FILE", help="use the rig that this profile calibrates"
    )
    parser.add_argument("--simulate", action="store_true", help="use the simulated rig")
    parser.add_argument(
        "--scene",
        metavar="NAME",
        help="simulated: cheque (default), unaltered-cheque, blue-inks, black-inks, single-ink, "
        "thin-cheque, thin-cheque-back, obliterated, chart or control-card",
    )
    add_size_option(parser)
    bands = parser.add_mutually_exclusive_group()
    bands.add_argument(
        "--bands", metavar="NM", help="400:720:10 (or the profile's), or a list such as 450,550"
    )
    bands.add_argument("--quick", action="store_true", help="take five bands: 490, 520, 550, 560 and 720 nm")
    parser.add_argument(
        "--no-patch",
        action="store_true",
        help="the white patch is out of view: use the profile's white, without correcting lamp drift",
    )
    add_force_option(parser)


def add_size_option(parser: argparse.ArgumentParser) -> None:
    """Add ``--size``, which gives columns and rows."""
    parser.add_argument(
        "--size", type=parse_size, metavar="WxH", help="simulated: 752x480 (default) to 2448x2048"
    )


def parse_size(text: str) -> tuple[int, int]:
    """Read a width and a height, such as 752x480."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise argparse.ArgumentTypeError(f"“{text}” is not a size such as 752x480")
    return int(match[1]), int(match[2])


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    if not options.case:
        if not options.file:
            raise InputError("Name the capture, such as page.h5, or give --case.")
        return _answer(_capture(options.file, options, progress), options.file)

    from inkprism.app.casework.case import Case
    from inkprism.app.engine.exhibits import keep_capture, keeping_unfinished, scratch_in
    from inkprism.core.formats import open_cube

    case = Case.open(options.case)
    with scratch_in(case) as folder:
        path = options.file or folder / f"{options.scene or 'capture'}.h5"
        with keeping_unfinished(case, path):
            result = _capture(path, options, progress)
        name = keep_capture(case, open_cube(path), result.to_record())
    return _answer(result, options.file or case.path_of(name))


def _answer(result: "CaptureResult", path: Path) -> Answer:
    timings = {name: getattr(result, name) for name in ("seconds", "device_seconds", "metering_seconds")}
    lines = (result.finding, *result.warnings, f"Swept in {result.seconds:.2f} s, and saved as {path}")
    return Answer("\n".join(lines), result.to_record() | timings | {"file": str(path)})


def _capture(path: Path, options: argparse.Namespace, progress: Progress) -> "CaptureResult":
    if not (options.simulate or options.profile):
        raise InputError("Choose a rig: --profile FILE for a calibrated one, or --simulate.")
    if options.no_patch and not options.profile:
        raise InputError("--no-patch needs --profile, which then supplies the white levels.")
    if path.suffix.lower() not in (".h5", ".hdf5"):
        raise InputError(f"{path}: a capture is an HDF5 file, so its name must end in .h5.")

    from inkprism.app.engine.outputs import check_outputs
    from inkprism.app.workflows.capture import capture, capture_simulated
    from inkprism.app.workflows.rig.choosing import DEFAULT_BANDS_NM, QUICK_BANDS_NM, make_rig
    from inkprism.core.formats.profile import load_profile
    from inkprism.drivers.simulated.devices import DEFAULT_SIZE

    bands = parse_wavelengths(options.bands) if options.bands is not None else None
    bands = QUICK_BANDS_NM if options.quick else bands
    scene = options.scene or "cheque"
    if options.profile:
        check_outputs([path], [options.profile], force=options.force)
        profile = load_profile(options.profile)
        if not profile.setup.simulated and (options.simulate or options.scene or options.size):
            raise InputError(
                f"{options.profile} is for a real rig; leave out --simulate, --scene and --size."
            )
        size = options.size or profile.setup.page_shape[::-1]
        rig = make_rig(profile.filter_spec, profile.camera_spec, size, scene)
        return capture(
            path,
            profile,
            bands,
            rig=rig,
            patch_in_view=not options.no_patch,
            progress=progress,
            force=options.force,
        )
    return capture_simulated(
        path,
        scene,
        size=options.size or DEFAULT_SIZE,
        wavelengths_nm=bands or DEFAULT_BANDS_NM,
        progress=progress,
        force=options.force,
    )

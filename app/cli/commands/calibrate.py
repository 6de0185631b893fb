"""``inkprism calibrate``."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inkprism.app.cli.command import Answer, Commands, add_command, add_force_option
from inkprism.app.cli.commands.capture import add_size_option, parse_size
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths

if TYPE_CHECKING:
    from inkprism.app.workflows.calibrate.bench import Bench
    from inkprism.app.workflows.calibrate.checks import ReferenceChart
    from inkprism.core.calibration import Box

_BOX = "X,Y,WIDTH,HEIGHT"


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "calibrate", "calibrate a rig step by step, and save its profile", _run)
    option = parser.add_argument
    option("profile", type=Path, metavar="PROFILE.h5")
    option("--filter", metavar="SPEC", help="such as varispec:COM3 or kurios:/dev/ttyUSB0")
    option("--camera", metavar="SPEC", help="as “inkprism devices” lists it")
    option("--simulate", action="store_true", help="calibrate the simulated rig, with no questions")
    add_size_option(parser)
    option("--bands", metavar="NM", help="by default, those of 400:720:10 that the filter reaches")
    option("--white", metavar="VALUE", help="the patch's certified reflectance: 0.99, 99%% or a CSV file")
    option("--patch", metavar=_BOX, help="the white patch, in place of the one found")
    option("--level", type=float, default=72, metavar="PERCENT", help="of full scale, for the patch (72)")
    option("--exposures", default="", metavar="NM=MS,…", help="manual exposures, such as 400=120,410=80")
    option("--frames", type=int, default=1, metavar="N", help="frames to average in each band (1)")
    option("--no-flat", action="store_true", help="leave out the flat field")
    option("--no-align", action="store_true", help="leave out band-to-band registration")
    option("--view-width-mm", type=float, metavar="MM", help="the width of the whole view, for the scale")
    option("--chart", type=Path, metavar="CSV", help="check against a chart: a column for each of its cells")
    option("--chart-box", metavar=_BOX, help="where the chart's cells lie")
    option("--chart-grid", type=parse_size, default=(6, 4), metavar="WxH", help="cells across and down (6x4)")
    option("--card-box", metavar=_BOX, help="check against a control card, whose three lines lie here")
    add_force_option(parser)


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.engine.outputs import check_outputs
    from inkprism.app.workflows.calibrate.bench import CAPPED, INSTRUCTIONS, Bench, parse_exposures
    from inkprism.app.workflows.calibrate.checks import check_card, check_chart
    from inkprism.app.workflows.rig.choosing import make_rig
    from inkprism.core.formats.certificate import white_reflectance
    from inkprism.drivers.simulated import SimulatedRig, materials
    from inkprism.drivers.simulated.devices import DEFAULT_SIZE, SPEC

    def ask_for(arrangement: str) -> None:
        if not options.simulate:
            print(f"\n{INSTRUCTIONS[arrangement]} Then press Enter.", file=sys.stderr, flush=True)
            if not sys.stdin.readline():
                raise InputError("Calibration needs someone at the rig, but the input ended.")

    if not (options.simulate or (options.filter and options.camera and options.white)):
        raise InputError("Give --filter, --camera and --white, or else --simulate.")
    if options.simulate and (options.filter or options.camera):
        raise InputError("--simulate cannot go with --filter or --camera.")
    if bool(options.chart) != bool(options.chart_box):
        raise InputError("--chart and --chart-box go together.")
    check_outputs([options.profile], force=options.force)
    overrides_s = parse_exposures(options.exposures)
    rig = make_rig(options.filter or SPEC, options.camera or SPEC, options.size or DEFAULT_SIZE)

    ask_for("empty-stage")
    bench = Bench.connect(
        rig, parse_wavelengths(options.bands) if options.bands else None, progress.part(0, 0)
    )
    chart, card = _references(options, bench)
    bench = bench.exposed(
        _box(options.patch, bench) or bench.patch,
        white_reflectance(options.white or str(materials.PATCH_REFLECTANCE), bench.wavelengths_nm),
        target=options.level / 100,
        overrides_s=overrides_s,
        frames=options.frames,
        progress=progress.part(0, 0.2),
    )
    ask_for(CAPPED)
    bench = bench.with_darks(progress.part(0.2, 0.3))
    if options.view_width_mm is not None:
        bench = bench.scaled(bench.setup.columns, options.view_width_mm)
    elif isinstance(rig, SimulatedRig):
        bench = bench.scaled(1, rig.stage.scene.pixel_size_mm)
    if not options.no_flat:
        ask_for("white-sheet")
        bench = bench.with_flat(progress.part(0.3, 0.45))
    if not options.no_align:
        ask_for("target")
        bench = bench.aligned(progress.part(0.45, 0.6))
    if chart:
        ask_for("chart")
        bench = check_chart(bench, chart, progress.part(0.6, 0.8))
    if card:
        ask_for("control-card")
        bench = check_card(bench, card, progress.part(0.8, 1))
    bench.save(options.profile, force=options.force)
    lines = [*bench.summary, *bench.notes, f"Saved as {options.profile}"]
    return Answer("\n".join(lines), _record(bench) | {"file": str(options.profile)})


def _references(options: argparse.Namespace, bench: "Bench") -> tuple["ReferenceChart | None", "Box | None"]:
    from inkprism.app.workflows.calibrate.checks import ReferenceChart, simulated_references
    from inkprism.core.formats.certificate import read_certificate

    chart, card = simulated_references(bench) if options.simulate else (None, None)
    if box := _box(options.chart_box, bench):
        certified = read_certificate(options.chart, bench.wavelengths_nm)
        chart = ReferenceChart(box, options.chart_grid[::-1], certified)
    return chart, _box(options.card_box, bench) or card


def _box(text: str | None, bench: "Bench") -> "Box | None":
    from inkprism.app.workflows.calibrate.bench import box_of
    from inkprism.core.regions import parse_region

    return box_of(parse_region(text), bench.setup.page_shape) if text else None


def _record(bench: "Bench") -> dict[str, Any]:
    profile = bench.started
    return {
        "passed": all(check.passed for check in profile.checks) if profile.checks else None,
        "checks": [vars(check) for check in profile.checks],
        "created": profile.created.isoformat(timespec="seconds"),
        "wavelengths_nm": bench.wavelengths_nm,
        "exposures_s": profile.exposures_s.tolist(),
        "levels": [band.reading.level for band in bench.metered],
        "metering_frames": [band.tries for band in bench.metered],
        "signal_to_noise": [band.signal_to_noise for band in bench.metered],
        "clipped": [band.frame_clipped for band in bench.metered],
        "hot_pixels": len(profile.darks.hot_pixels),
        "alignment_error_px": bench.alignment_error_px,
        "pixel_size_mm": profile.pixel_size_mm,
        "notes": bench.notes,
        "simulated": bench.setup.simulated,
    }

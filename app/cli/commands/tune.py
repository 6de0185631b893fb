"""``inkprism tune``."""

import argparse

from inkprism.app.cli.command import Answer, Commands, add_command
from inkprism.core.errors import InputError
from inkprism.core.progress import Progress
from inkprism.core.wavelengths import parse_wavelengths


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "tune", "send a filter to a wavelength, and read it back", _run)
    parser.add_argument("filter", metavar="FILTER", help="such as varispec:COM3 or kurios:/dev/ttyUSB0")
    parser.add_argument("wavelength", metavar="NM", help="the wavelength in nanometres")


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.app.workflows.rig.devices import tune_filter

    wavelength_nm, *others = parse_wavelengths(options.wavelength)
    if others:
        raise InputError(f"“{options.wavelength}” is several wavelengths. Give one, such as 550.5.")
    tuned = tune_filter(options.filter, wavelength_nm, progress)
    shortest_nm, longest_nm = tuned.range_nm
    settings = "".join(f"; {name} {value}" for name, value in tuned.settings.items())
    return Answer(
        f"{tuned.identity} is at {tuned.tuning.wavelength_nm:g} nm "
        f"(range {shortest_nm:g}–{longest_nm:g} nm{settings}).",
        {
            "wavelength_nm": tuned.tuning.wavelength_nm,
            "model": tuned.identity.model,
            "serial": tuned.identity.serial,
            "range_nm": tuned.range_nm,
            "settings": tuned.settings,
            "settling_s": tuned.tuning.settling_s,
        },
    )

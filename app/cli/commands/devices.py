"""``inkprism devices``."""

import argparse
from dataclasses import asdict
from pathlib import Path

from inkprism.app.cli.command import Answer, Commands, add_command
from inkprism.core.progress import Progress


def register(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "devices", "list the serial ports and cameras found", _run)
    parser.add_argument("--cti", type=Path, metavar="FILE", help="the one GenTL producer to ask for cameras")
    parser.add_argument(
        "--no-cameras", action="store_true", help="list ports only (GigE producers search the network)"
    )


def _run(options: argparse.Namespace, progress: Progress) -> Answer:
    from inkprism.drivers.connect import find_devices

    progress.report(0, "Looking for devices")
    found = find_devices(not options.no_cameras, options.cti)
    lines = _section("Serial ports", [f"{port.name}  {port.description}" for port in found.ports])
    if not options.no_cameras:
        cameras = [
            f'{camera.model}{" (simulated)" if camera.simulated else ""}  "{camera.spec}"'
            for camera in found.cameras
        ]
        lines += _section("Cameras", cameras)
    return Answer("\n".join([*lines, *found.notes]), asdict(found))


def _section(title: str, items: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {item}" for item in items or ["none found"])]

"""An examination's parameters as command-line arguments."""

import argparse
from collections.abc import Iterable
from typing import Any

from inkprism.app.engine.request import Parameter, Role

_METAVARS = {Role.DOCUMENT: "FILE", Role.REGION: "REGION"}
_REGION_HELP = "a saved region, or X,Y,WIDTH,HEIGHT in pixels"


def add_parameters(
    parser: argparse.ArgumentParser, parameters: Iterable[Parameter], *, as_options: bool = False
) -> None:
    """Add an argument for each parameter, which is kept as text. `as_options`, all get a flag."""
    for parameter in parameters:
        option = parameter.option
        how: dict[str, Any] = {"help": _help(parameter), "metavar": _metavar(parameter)}
        if parameter.is_positional and not as_options:
            is_several = parameter.is_many or option.each
            parser.add_argument(
                parameter.name, nargs="+" if is_several else None if parameter.is_required else "?", **how
            )
            continue
        if parameter.item_type is bool:
            how = {"help": how["help"], "action": "store_true", "default": None}
        elif parameter.is_many:
            how["action"] = "append"
        parser.add_argument(
            f"--{option.flag or parameter.name.replace('_', '-')}", dest=parameter.name, **how
        )


def _metavar(parameter: Parameter) -> str:
    usual = (
        "N" if parameter.item_type is int else "NAME" if parameter.option.choices else parameter.name.upper()
    )
    return parameter.option.metavar or _METAVARS.get(parameter.role, usual)


def _help(parameter: Parameter) -> str:
    option, parts = parameter.option, [parameter.option.help]
    if parameter.role is Role.REGION:
        parts.append(_REGION_HELP)
    if option.choices:
        parts.append(
            ", ".join(f"{name} (default)" if name == parameter.default else name for name in option.choices)
        )
    if option.limits:
        parts.append(f"{option.limits[0]:g} to {option.limits[1]:g}")
    if parameter.is_many and not parameter.is_positional:
        parts.append("repeat for each")
    return "; ".join(parts).replace("%", "%%")

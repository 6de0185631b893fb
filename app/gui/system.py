"""Whether Qt can start here. Qt itself aborts when it cannot, so this imports none of it."""

import ctypes
import os
import sys

from inkprism.core.errors import InkprismError

# Each shared library that Qt needs, with the Debian or Ubuntu package that holds it.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libX11.so.6": "libx11-6",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
}
_UNSEEN_PLATFORMS = ("offscreen", "minimal")


def has_display() -> bool:
    """Return whether a person could see a window opened now."""
    if _platform() in _UNSEEN_PLATFORMS:
        return False
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def check_qt() -> None:
    """Raise an `InkprismError` that says what to do, if Qt could not open a window."""
    if sys.platform != "linux":
        return
    if not _platform() and not has_display():
        raise InkprismError("There is no display for the window. The commands work without: inkprism --help")
    uses_x11 = _platform() == "xcb" or not (_platform() or os.environ.get("WAYLAND_DISPLAY"))
    needed = _ALWAYS | (_FOR_X11 if uses_x11 else {})
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if missing:
        raise InkprismError(
            f"The window needs system libraries that are not installed: {', '.join(missing)}. "
            f"On Debian or Ubuntu, run: sudo apt install {' '.join(missing.values())}"
        )


def _platform() -> str:
    return os.environ.get("QT_QPA_PLATFORM", "").partition(":")[0]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True

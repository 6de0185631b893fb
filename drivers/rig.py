"""A filter and a camera that work together."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from inkprism.core.errors import InputError
from inkprism.core.profile import Setup, name_bands
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.devices import REAL_TIME, Camera, Clock, Filter

MOST_BANDS = 1000


@dataclass(frozen=True)
class Rig:
    """Two devices, the clock that they share, and the names by which a profile finds them again."""

    filter: Filter
    camera: Camera
    filter_spec: str
    camera_spec: str
    clock: Clock = REAL_TIME

    @contextmanager
    def opened(self, progress: Progress = SILENT) -> Iterator["Rig"]:
        """Open both devices, and release them whatever happens."""
        with ExitStack() as stack:
            for device in (self.filter, self.camera):
                stack.callback(device.close)
                device.open(progress)
            yield self

    @property
    def setup(self) -> Setup:
        """The open devices and their settings."""
        sensor = self.camera.sensor
        return Setup(
            filter=str(self.filter.identity),
            filter_settings=dict(self.filter.settings),
            camera=str(self.camera.identity),
            camera_settings=dict(self.camera.settings),
            rows=sensor.rows,
            columns=sensor.columns,
            saturation_counts=sensor.saturation_counts,
            gain_db=sensor.gain_db,
            simulated=self.filter.identity.simulated or self.camera.identity.simulated,
        )

    def check_setup(self, calibrated: Setup) -> None:
        """Refuse a calibration made for other devices, gain or geometry."""
        then, now = calibrated.describe(), self.setup.describe()
        changes = [
            f"{fact.lower()} was {then[fact]}, now {now[fact]}" for fact in now if now[fact] != then[fact]
        ]
        if changes:
            raise InputError(
                f"The profile was made for another set-up: {'; '.join(changes)}. "
                "Restore that set-up, or calibrate again."
            )

    def reachable(self, wavelengths_nm: Sequence[float]) -> list[float]:
        """Return the bands that the filter can reach, in ascending order."""
        lowest_nm, highest_nm = self.filter.range_nm
        return sorted(nm for nm in wavelengths_nm if lowest_nm <= nm <= highest_nm)

    def check_reach(self, wavelengths_nm: Sequence[float]) -> None:
        """Refuse bands that the filter cannot reach, and offer those that it can."""
        if not 1 <= len(wavelengths_nm) <= MOST_BANDS:
            raise InputError(f"A sweep takes from 1 to {MOST_BANDS} bands, not {len(wavelengths_nm)}.")
        reachable = self.reachable(wavelengths_nm)
        if beyond := sorted(set(wavelengths_nm) - set(reachable)):
            lowest_nm, highest_nm = self.filter.range_nm
            offer = (
                f" It can take these bands: {','.join(f'{nm:g}' for nm in reachable)}." if reachable else ""
            )
            raise InputError(
                f"{self.filter.identity.model} covers {lowest_nm:g}–{highest_nm:g} nm, "
                f"so it cannot reach {name_bands(beyond)}.{offer}"
            )

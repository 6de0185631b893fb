"""Getting frames whose light was all gathered after they were asked for."""

import time
from typing import Any

from inkprism.core.errors import DeviceError
from inkprism.core.progress import SILENT, Progress
from inkprism.drivers.genicam.buffers import Image, poll
from inkprism.drivers.genicam.features import Features


class Stream:
    """One frame at a time from a camera, by software trigger or by restarting it.

    Without a trigger the camera runs only while a frame is wanted. Emptying our own queue would not
    do, as cameras queue frames too.
    """

    def __init__(self, acquirer: Any, features: Features, triggered: bool, timeout_s: float) -> None:
        self.triggered = triggered
        self._acquirer = acquirer
        self._features = features
        self._timeout_s = timeout_s
        self._trusts_timestamps = False
        self._is_outstanding = False
        self._is_out_of_step = False
        self._image: Image | None = None

    def first_frame(self, exposure_s: float, progress: Progress) -> Image | None:
        """Take a frame, and learn from it whether frames are stamped by the clock that we can read."""
        before = self._features.timestamp()
        self.request(exposure_s)
        image = self.take(progress)
        after = self._features.timestamp()
        if image and image.timestamp and before is not None and after is not None:
            self._trusts_timestamps = before < image.timestamp <= after
        return image

    def request(self, exposure_s: float) -> None:
        """Start a frame."""
        if self._is_outstanding:
            self._acquirer.stop()  # or the frame that we gave up on could pass for this one
        self._image = None
        if self._acquirer.is_acquiring():
            self._check_in_step()
        self._is_outstanding = True
        self._asked_at_timestamp = self._features.timestamp() if self._trusts_timestamps else None
        if not self._acquirer.is_acquiring():
            self._acquirer.start()
        self._earliest_s = time.perf_counter() + (0.9 * exposure_s if self.triggered else 0)
        if self.triggered:
            self._features.trigger()
        # A free-running sensor may have begun its first frame before it was started.
        self._frames_to_skip = 0 if self.triggered else 1
        self._deadline_s = time.perf_counter() + (1 + self._frames_to_skip) * exposure_s + self._timeout_s

    def wait(self, at_most_s: float = float("inf"), progress: Progress = SILENT) -> None:
        """Wait for the frame that was started, until it arrives or is overdue."""
        until_s = min(self._deadline_s, time.perf_counter() + at_most_s)
        in_time = True
        while self._is_outstanding and in_time:
            progress.check()
            in_time = time.perf_counter() < until_s
            image = poll(self._acquirer, self._features)
            if not image or self._is_stale(image):
                continue
            if self._frames_to_skip:
                self._frames_to_skip -= 1
                continue
            self._image, self._is_outstanding = image, False
            if not self.triggered:
                self._acquirer.stop()

    def take(self, progress: Progress = SILENT) -> Image | None:
        """Return the frame that was started, once, or None if it was lost."""
        self.wait(progress=progress)
        if self._is_outstanding:
            self._acquirer.stop()
            self._is_outstanding = False
        elif self.triggered:
            self._check_in_step()
        image, self._image = self._image, None
        return image

    def _is_stale(self, image: Image) -> bool:
        if self._asked_at_timestamp is not None:
            return (image.timestamp or 0) < self._asked_at_timestamp
        return image.seen_at_s < self._earliest_s

    def _check_in_step(self) -> None:
        # Without timestamps a frame too many casts doubt on the one before, which no retry can mend.
        if poll(self._acquirer, self._features) and not self._trusts_timestamps:
            self._is_out_of_step = True
        if self._is_out_of_step:
            raise DeviceError(
                "The camera sent a frame that was not asked for, so the last band cannot be trusted. "
                "Connect again; if it recurs, add trigger=off to the camera's options."
            )

"""The wavelength slider, painted with the spectrum."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider

from inkprism.app.gui import theme
from inkprism.core.colour import wavelength_colour

_INSET_PX = 8
WHEEL_NOTCH = 120
_GRADIENT_STOPS = 48


class BandSlider(QAbstractSlider):
    """Chooses a band by pointer, wheel or keys."""

    def __init__(self) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Band")
        self.setToolTip("Band: ← and →, or Shift and the wheel over the page")
        self.setFixedHeight(24)
        self.setMinimumWidth(120)
        self.setPageStep(5)
        self.showing_band = False
        self._wavelengths_nm: tuple[float, ...] | None = None
        self._stops: list[tuple[float, QColor]] = []
        self._wheel = 0

    def set_bands(self, bands: int, wavelengths_nm: tuple[float, ...] | None) -> None:
        self.setRange(0, bands - 1)
        if wavelengths_nm != self._wavelengths_nm:
            self._wavelengths_nm = wavelengths_nm
            stops = list(enumerate(wavelengths_nm or ()))[:: max(1, bands // _GRADIENT_STOPS)]
            self._stops = [(band / max(bands - 1, 1), QColor(*wavelength_colour(nm))) for band, nm in stops]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        track = QRectF(_INSET_PX, self.height() / 2 - 5, self.width() - 2 * _INSET_PX, 10)
        spectrum = QLinearGradient(track.topLeft(), track.topRight())
        spectrum.setStops(self._stops or [(0.0, QColor("#555555")), (1.0, QColor("#555555"))])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.3)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(spectrum)
            painter.drawRoundedRect(track, 3, 3)
            x = track.left() + track.width() * self.value() / max(self.maximum(), 1)
            painter.setPen(QPen(QColor(theme.ACCENT if self.hasFocus() else theme.WELL), 1.5))
            painter.setBrush(QColor("white" if self.showing_band else "#8a8a8a"))
            painter.drawRoundedRect(QRectF(QPointF(x - 4, 2), QPointF(x + 4, self.height() - 2)), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - _INSET_PX) / (self.width() - 2 * _INSET_PX)
        self.choose(round(share * self.maximum()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.turn(event.angleDelta().y() or event.angleDelta().x())

    def turn(self, wheel_angle: int) -> None:
        """Move one band a notch. Qt's own sliders take three steps, which would skip bands."""
        self._wheel += wheel_angle
        notches = int(self._wheel / WHEEL_NOTCH)
        self._wheel -= notches * WHEEL_NOTCH
        self.step(notches)

    def step(self, bands: int) -> None:
        if bands:
            self.choose(self.value() + bands)

    def choose(self, band: int) -> None:
        """Go to a band, and show it even if the handle was there already."""
        before = self.value()
        self.setValue(band)
        if self.value() == before and not self.showing_band:
            self.valueChanged.emit(before)

"""Proposing bands for a quick capture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inkprism.analysis.inks.bands import BandProposal, propose_bands
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.core.cube import Cube
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region


@dataclass(frozen=True, eq=False)
class BandChoice:
    """The bands proposed for the inks marked on a cube."""

    cube: Cube
    proposal: BandProposal
    provenance: Provenance

    @property
    def wavelengths_nm(self) -> list[float]:
        """Empty if nothing is proposed, or the cube has no wavelengths."""
        known = self.cube.wavelengths_nm
        return [known[band] for band in self.proposal.bands] if known else []

    @property
    def finding(self) -> str:
        if not self.proposal.bands:
            return f"No bands are proposed, because {self.proposal.reason}."
        names = ", ".join(map(self.cube.band_name, self.proposal.bands))
        return f"The marked inks are still distinguished at {names} alone. Other inks may need other bands."

    def to_record(self) -> dict[str, Any]:
        """Return the proposal ready for JSON, with bands counted from 1."""
        return {
            "outcome": "proposed" if self.proposal.bands else "inconclusive",
            "finding": self.finding,
            "bands": [band + 1 for band in self.proposal.bands],
            "wavelengths_nm": self.wavelengths_nm or None,
            "simulated": self.cube.simulated,
            "provenance": self.provenance.to_record(),
        }


def choose_bands(cube: Cube, marks: Sequence[Region], progress: Progress = SILENT) -> BandChoice:
    """Propose a few bands that keep apart the inks in some regions, one ink in each."""
    with Recorder("inks bands", [cube], progress) as recorder:
        proposal = propose_bands(cube, [mark.mask(cube.page_shape) for mark in marks], progress)
        return BandChoice(cube, proposal, recorder.finish({}, marks))

"""A physical model of the rig, its documents and its faults."""

from inkprism.drivers.simulated.devices import InstantClock, SimulatedRig, simulated_rig
from inkprism.drivers.simulated.faults import Fault
from inkprism.drivers.simulated.scenes import SCENES, make_scene
from inkprism.drivers.simulated.sheet import Scene

__all__ = ["SCENES", "Fault", "InstantClock", "Scene", "SimulatedRig", "make_scene", "simulated_rig"]

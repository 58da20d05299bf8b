"""The hazard cases on the kernel and the CPU of a usual Arm server. With 4 KB pages the loader's segments have gaps."""

import hazard
import machine


class Hazards(machine.TestCase):
    kernel = machine.DEBIAN_12


Hazards.add_hazards(hazard.names())

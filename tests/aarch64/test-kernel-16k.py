"""The hazard cases on a recent kernel with 16 KB pages, and a CPU with PAC, BTI, SVE and SME."""

import hazard
import machine


class Hazards(machine.TestCase):
    kernel = machine.DEBIAN_13_16K


Hazards.add_hazards(hazard.names())

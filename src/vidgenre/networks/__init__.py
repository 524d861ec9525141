"""The pretrained networks, run directly from their published weights.

Importing this package is cheap: PyTorch is loaded with the first network that is asked for.
"""

from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.machine import usable_cores
from vidgenre.networks.runtime import Runtime

__all__ = ["Checkpoint", "Runtime", "usable_cores"]

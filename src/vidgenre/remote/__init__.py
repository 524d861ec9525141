"""Files on web servers and in object storage, read by ranges. Importing it is cheap."""

from vidgenre.remote.address import (
    Address,
    Location,
    is_address,
    locate,
    look_up_all,
    size_of,
    together,
)
from vidgenre.remote.faults import UnreachableError, noticing_faults
from vidgenre.remote.signatures import without_signatures
from vidgenre.remote.state import State

__all__ = [
    "Address",
    "Location",
    "State",
    "UnreachableError",
    "is_address",
    "locate",
    "look_up_all",
    "noticing_faults",
    "size_of",
    "together",
    "without_signatures",
]

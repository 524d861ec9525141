"""Where the service listens, and how much it takes on."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass, field

from vidgenre.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How the service meets its clients.

    Attributes:
        port: 0 takes any free one.
        token: what clients must show; required on any address but loopback.
        base_path: a prefix such as `/genres` that a reverse proxy leaves on each path.
        max_upload_mb: the largest video, in mebibytes.
        queue: the most videos that may be arriving, waiting or in hand at once.
        stall_s: an upload that sends nothing for this long is dropped.
    """

    host: str
    port: int
    token: str | None = field(repr=False)
    max_upload_mb: float
    queue: int
    stall_s: float
    base_path: str = ""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]{1,512}", self.token):
            raise InputError("A token is 1 to 512 ASCII letters, digits or signs, with no space.")
        if self.token is None and not is_loopback(self.host):
            raise InputError(
                f"Other machines could reach --host {self.host!r}, so it needs a token. Set "
                "VIDGENRE_TOKEN or --token to a long random text, or leave out --host."
            )
        if not re.fullmatch(r"[\w.~/-]*", self.base_path, re.ASCII):
            raise InputError(f"--base-path is a path such as /genres, not {self.base_path!r}.")
        if not 0 <= self.port <= 65535:
            raise InputError(f"--port must be 0 to 65535, not {self.port}.")
        limits = {
            "--max-upload": self.max_upload_mb,
            "--queue": self.queue,
            "--upload-timeout": self.stall_s,
        }
        for option, value in limits.items():
            if not 0 < value < 1e9:
                raise InputError(f"{option} must be over 0 and under a billion, not {value:g}.")

    @property
    def prefix(self) -> str:
        """`base_path` with a slash before it and none after; empty if there is none."""
        return f"/{self.base_path.strip('/')}".rstrip("/")

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_mb * 2**20)


def is_loopback(host: str) -> bool:
    """Whether a host is surely this machine. No name is looked up: its owner could change it."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"

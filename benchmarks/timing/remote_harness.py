"""Real servers of a folder on loopback, behind a relay that counts and delays; and HLS copies."""

from __future__ import annotations

import re
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LAYOUTS = {"mp4": "video.mp4", "ts": "index.m3u8", "fmp4": "master.m3u8"}
"""Each way to store a video in a folder, and the file to name. `fmp4` is PeerTube's."""
_HLS = ("-c", "copy", "-f", "hls", "-hls_time", "4", "-hls_playlist_type", "vod")
_ONE_FILE_A_TRACK = (
    *("-map", "0:v", "-map", "0:a", "-hls_segment_type", "fmp4", "-hls_flags", "single_file"),
    *("-var_stream_map", "v:0,agroup:a a:0,agroup:a", "-master_pl_name", LAYOUTS["fmp4"]),
)


def store(video: Path, layout: str, folder: Path) -> None:
    """Copy a video into a new folder without re-encoding it."""
    folder.mkdir(parents=True)
    output = {
        "mp4": (),
        "ts": (*_HLS, folder / LAYOUTS["ts"]),
        "fmp4": (*_HLS, *_ONE_FILE_A_TRACK, folder / "%v.m3u8"),
    }[layout]
    if output:
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", video, *output], check=True)
    else:
        (folder / LAYOUTS["mp4"]).write_bytes(video.read_bytes())


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port. `sent` counts all that comes back, headers too."""

    daemon_threads, request_queue_size = True, 64

    def __init__(self, port: int, delay_s: float) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.delay_s = port, delay_s
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.sent: list[int] = []
        self.fetched: list[str] = []
        self.requests = 0

    def reset(self) -> None:
        self.sent, self.fetched, self.requests = [], [], 0

    def aws_settings(self) -> dict[str, str]:
        keys = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
        return keys | {"AWS_ENDPOINT_URL": self.url, "AWS_EC2_METADATA_DISABLED": "true"}

    def media_fetched(self) -> list[str]:
        return [path for path in self.fetched if path.endswith((".mp4", ".ts", ".m4s"))]

    def finish_request(self, client: socket.socket, _: object) -> None:
        with socket.create_connection(("127.0.0.1", self.port)) as server, suppress(OSError):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._answer, args=(server, client), daemon=True).start()
            while data := client.recv(1 << 16):
                if request := re.match(rb"(GET|HEAD) ([^ ?]*)", data):
                    self.requests += 1
                    self.fetched += [request[2].decode()] * (request[1] == b"GET")
                    time.sleep(self.delay_s)
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _answer(self, server: socket.socket, client: socket.socket) -> None:
        with suppress(OSError):
            while data := server.recv(1 << 20):
                self.sent.append(len(data))
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)


def _command(program: str, root: Path, port: int, scratch: Path) -> list[str]:
    if program == "rclone":
        options = ["--addr", f"127.0.0.1:{port}", "--auth-key", "key,secret", "--config", ""]
        # It would otherwise read a whole file for each request, to hash it.
        return ["rclone", "serve", "s3", str(root), *options, "--etag-hash", "", "-q"]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {scratch / kind};" for kind in kinds)
    (scratch / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {scratch}/pid; events {{}}\n"
        f"http {{ access_log off; {temporary}\n"
        f'server {{ listen 127.0.0.1:{port}; root "{root}"; }} }}'
    )
    return ["nginx", "-e", str(scratch / "error.log"), "-c", str(scratch / "nginx.conf")]


@contextmanager
def serving(program: str, root: Path, delay_s: float = 0.0) -> Iterator[Relay]:
    """Serve a folder with `nginx` or with `rclone`, for which each subfolder is a bucket."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(_command(program, root, port, Path(scratch))) as process,
        Relay(port, delay_s) as relay,
    ):
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{program} did not start.")
                time.sleep(0.05)
            yield relay
        finally:
            relay.shutdown()
            process.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

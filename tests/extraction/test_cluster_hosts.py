"""A cluster on several hosts, each a network namespace with no route to anywhere else.

It needs root, iproute2 and rclone, whose `serve s3` is the storage.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
from support.faults import until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform != "linux" or os.geteuid() or not all(map(shutil.which, ["ip", "rclone"])),
        reason="needs root, iproute2 and rclone",
    ),
]

HOSTS = {"caller": "10.0.0.1", "first": "10.0.0.2", "second": "10.0.0.3", "storage": "10.0.0.4"}
WORKERS = "first", "second"
SCHEDULER, SECRET = f"tcp://{HOSTS['caller']}:8786", "a-secret-key"
NO_DASHBOARD = "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
# Covers a folder with an empty one, for the command that follows alone.
HIDING = "unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"'


def namespace(host):
    return f"vidgenre-{os.getpid()}-{host}"


def ip(host, command):
    subprocess.run(["ip", "-n", namespace(host), *command.split()], check=True)


def link(one, other):
    """Join two hosts by a cable, each end of which is named for the host that it leads to."""
    ip(one, f"link add name to-{other} type veth peer name to-{one} netns {namespace(other)}")
    for here, there in ((one, other), (other, one)):
        ip(here, f"address add {HOSTS[here]} peer {HOSTS[there]} dev to-{there}")
        ip(here, f"link set dev to-{there} up")


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for one in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                one.kill()


@pytest.fixture
def on(tmp_path):
    """Make the hosts, and yield a function that runs a command on one for the length of a block."""
    environment = {name: text for name, text in os.environ.items() if not name.startswith("AWS_")}
    environment |= {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://{HOSTS['storage']}:9000",
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "DASK_TEMPORARY_DIRECTORY": str(tmp_path / "own"),
        "XDG_CACHE_HOME": str(tmp_path / "own"),
        "NO_PROXY": "*",
        "no_proxy": "*",
    }

    @contextmanager
    def running(host, *command):
        command = ["ip", "netns", "exec", namespace(host), *map(str, command)]
        with (
            (tmp_path / f"{host}.log").open("a") as log,
            psutil.Popen(command, env=environment, stdout=log, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                kill(process)

    with ExitStack() as stack:
        for host, address in HOSTS.items():
            if subprocess.run(["ip", "netns", "add", namespace(host)], check=False).returncode:
                pytest.skip("may not make network namespaces")
            stack.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)], check=True)
            ip(host, f"address add {address} dev lo")
            ip(host, "link set dev lo up")
        for worker in WORKERS:
            link("caller", worker)
        for host in ("caller", *WORKERS):
            link("storage", host)
        yield running


def write_collection(colours, own):
    """Put the videos in a bucket's folder, and return a manifest with local transcripts."""
    (own / "storage/videos").mkdir(parents=True)
    rows = ["id,video,transcript"]
    for video in sorted(colours.parent.glob("*.mp4")):
        shutil.copy(video, own / "storage/videos")
        (own / f"{video.stem}.txt").write_text(f"Red, green or blue? It is number {video.stem}.")
        rows.append(f"{video.stem},s3://videos/{video.name},{video.stem}.txt")
    (own / "videos.csv").write_text("\n".join(rows))
    return own / "videos.csv"


def test_hosts_that_share_nothing_outlast_a_cut_link_and_a_lost_worker(on, colours, tiny, tmp_path):
    own, results = tmp_path / "own", tmp_path / "results.jsonl"
    manifest, python = write_collection(colours, own), (sys.executable, "-m")

    def logs():
        return "".join(path.read_text() for path in tmp_path.glob("*.log"))

    def tag(cache, *options, midway=None):
        """Return the exit status, and the scores of each video that is `ok`."""
        command = "vidgenre", "tag", manifest, "--recipe", tiny, "--cache", own / cache
        with on("caller", *python, *command, "-o", results, *options) as process:
            if midway:
                until(lambda: any((own / cache).rglob("*.features")) or process.poll() is not None)
                process.suspend()  # Or it might finish first.
                midway()
                process.resume()
            status = process.wait(300)
        assert status in (0, 1), logs()
        records = map(json.loads, results.read_text().splitlines())
        return status, {one["id"]: one["scores"] for one in records if one["status"] == "ok"}

    def cut():
        for host in ("caller", *WORKERS):
            ip("storage", f"link delete dev to-{host}")

    with ExitStack() as stack:
        s3 = "serve", "s3", "--addr", f"{HOSTS['storage']}:9000", "--auth-key", f"key,{SECRET}"
        stack.enter_context(on("storage", "rclone", *s3, own / "storage"))
        scheduler = "dask", "scheduler", "--host", HOSTS["caller"], *NO_DASHBOARD
        stack.enter_context(on("caller", *HIDING, own, *python, *scheduler))
        worker = "dask", "worker", SCHEDULER, "--nthreads", 1, "--memory-limit", 0, *NO_DASHBOARD
        workers = [
            stack.enter_context(on(host, *HIDING, own, *python, *worker, "--host", HOSTS[host]))
            for host in WORKERS
        ]
        until(lambda: logs().count("Registered to") == 2)
        status, scores = tag("alone")
        assert (status, len(scores)) == (0, 18)
        unbroken = 0, {name: pytest.approx(one, abs=1e-3) for name, one in scores.items()}

        cluster = "--scheduler", SCHEDULER
        status, scores = tag("cut", *cluster, midway=cut)
        assert (status, 0 < len(scores) < 18) == (1, True)
        assert "the server cannot be reached" in results.read_text()
        for host in ("caller", *WORKERS):
            link("storage", host)
        assert tag("cut", *cluster) == unbroken

        assert tag("killed", *cluster, midway=lambda: kill(workers[0])) == unbroken
        assert "reading it here" not in logs()
        assert SECRET not in logs()

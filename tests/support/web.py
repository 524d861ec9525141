"""A folder on a web server on loopback, which also answers as S3 does and can be made to fail."""

import hashlib
import os
import re
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape


class Web:
    """Serves `root`. Each subfolder is also a bucket.

    Attributes:
        requests: the method, path, headers and bytes sent of each request.
        fault: given a request's handler, returns None, a status, "cut", or an address to go to.
    """

    def __init__(self, root, *, ranges=True, delay_s=0.0, port=0):
        self.root, self.ranges, self.delay_s = root, ranges, delay_s
        self.requests, self.fault, self.is_up = [], lambda request: None, True
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler, bind_and_activate=False)
        self._server.request_queue_size, self._server.web = 64, self
        self._server.server_bind()
        self._server.server_activate()
        self._server.handle_error = lambda *_: None
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.is_up = False
        self._server.shutdown()
        self._server.server_close()

    def sent(self, ending=""):
        """Return how many bytes of the files with this ending have been sent."""
        return sum(size for _, path, _, size in self.requests if path.endswith(ending))

    def as_s3(self, monkeypatch):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_ENDPOINT_URL", self.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        web, url = self.server.web, urlsplit(self.path)
        if not web.is_up:
            self.close_connection = True
            return
        time.sleep(web.delay_s)
        self.name, query = unquote(url.path), parse_qs(url.query, keep_blank_values=True)
        file, self.failure = web.root / self.name.lstrip("/"), web.fault(self)
        if isinstance(self.failure, int):
            self._send(self.failure)
        elif self.failure not in (None, "cut"):
            self._send(302, Location=self.failure)
        elif "list-type" in query:
            self._list(file, query)
        elif file.is_file():
            self._file(file)
        else:
            self._send(404)

    do_HEAD = do_PUT = do_GET

    def _file(self, file):
        status = file.stat()
        headers = {"Last-Modified": formatdate(status.st_mtime, usegmt=True)}
        is_s3 = "aiobotocore" in self.headers.get("User-Agent", "").lower()
        headers["ETag"] = _md5(file) if is_s3 else f'"{status.st_mtime_ns:x}-{status.st_size:x}"'
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (span and self.server.web.ranges):
            return self._send(200, file.read_bytes(), **headers)
        start, end = int(span[1]), min(int(span[2]) + 1, status.st_size)
        if start >= end:
            return self._send(416)
        with file.open("rb") as opened:
            data = os.pread(opened.fileno(), end - start, start)
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{status.st_size}"
        return self._send(206, data, **headers)

    def _list(self, bucket, query):
        """Two keys a page, so that paging is exercised."""
        if not bucket.is_dir():
            return self._send(404, b"<Error><Code>NoSuchBucket</Code></Error>")
        prefix, entries = query.get("prefix", [""])[0], {}
        for file in sorted(one for one in bucket.rglob("*") if one.is_file()):
            if not (key := file.relative_to(bucket).as_posix()).startswith(prefix):
                continue
            if "delimiter" in query and "/" in key[len(prefix) :]:
                key = prefix + key[len(prefix) :].split("/")[0] + "/"
                entries[key] = f"<CommonPrefixes><Prefix>{escape(key)}</Prefix></CommonPrefixes>"
                continue
            date = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(file.stat().st_mtime))
            entries[key] = (
                f"<Contents><Key>{escape(key)}</Key><Size>{file.stat().st_size}</Size>"
                f"<ETag>{_md5(file)}</ETag><LastModified>{date}</LastModified></Contents>"
            )
        start = int(query.get("continuation-token", [0])[0])
        page = "".join([*entries.values()][start : start + 2])
        if start + 2 < len(entries):
            page += "<IsTruncated>true</IsTruncated>"
            page += f"<NextContinuationToken>{start + 2}</NextContinuationToken>"
        return self._send(200, f"<ListBucketResult>{page}</ListBucketResult>".encode())

    def _send(self, status, body=b"", **headers):
        length, body = len(body), b"" if self.command == "HEAD" else body
        if self.failure == "cut":
            body, self.close_connection = body[: length // 2], True
        self.server.web.requests.append((self.command, self.name, self.headers, len(body)))
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _md5(file):
    return f'"{hashlib.md5(file.read_bytes()).hexdigest()}"'

"""Requests to object storage, through fsspec's s3fs. The AWS settings name the server and keys."""

from __future__ import annotations

import os
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from vidgenre.errors import SetupError
from vidgenre.remote.address import AT_ONCE, Address, Tree
from vidgenre.remote.faults import PASSING_STATUSES, PassingError, RefusedError
from vidgenre.remote.state import MISSING, State, plain_tag
from vidgenre.remote.web import CHANGED

try:
    from aiobotocore.session import AioSession
    from botocore import exceptions as boto
    from fsspec.asyn import get_loop, sync
    from s3fs import S3FileSystem
except ImportError as error:
    raise SetupError(
        's3:// addresses need the extra `s3`. In a clone of vidgenre, run: pip install ".[s3]"'
    ) from error

_KEYS = "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL, or AWS_PROFILE."
_turn = threading.Lock()


@cache
def _file_system(process: int, settings: tuple[tuple[str, str], ...]) -> S3FileSystem:
    session = AioSession()
    # With no keys, botocore would ask a cloud's metadata address for some, which nobody named.
    if dict(settings).get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    system = S3FileSystem(
        anon=sync(get_loop(), session.get_credentials) is None,
        session=session,
        skip_instance_cache=True,
        config_kwargs={"retries": {"total_max_attempts": 1}, "max_pool_connections": AT_ONCE},
    )
    system.retries = 1  # `with_retries` tries again.
    system.connect()
    return system


def _call(request: Callable[[S3FileSystem], Awaitable[Any]]) -> Any:
    """Run a request, and tell a passing fault from a refusal and from a missing key."""
    settings = tuple(sorted(pair for pair in os.environ.items() if pair[0].startswith("AWS_")))
    try:
        with _turn:
            system = _file_system(os.getpid(), settings)
        return sync(system.loop, request, system)
    except Exception as error:
        cause = error.__cause__ or error
        if isinstance(cause, boto.ClientError):
            status = cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            code = cause.response.get("Error", {}).get("Code", status)
            if status in PASSING_STATUSES:
                raise PassingError(f"HTTP {status}") from None
            if status in (412, 416):
                raise RefusedError(CHANGED) from None
            if status == 404 and code != "NoSuchBucket":
                raise FileNotFoundError from None
            raise RefusedError(f"the storage refuses it ({code}). {_KEYS}") from None
        if isinstance(cause, boto.EndpointConnectionError | boto.ConnectTimeoutError):
            raise PassingError("it does not answer", is_silent=True) from None
        is_cut = boto.HTTPClientError, boto.ConnectionError, boto.IncompleteReadError
        if isinstance(cause, boto.BotoCoreError | ValueError) and not isinstance(cause, is_cut):
            raise RefusedError(f"{' '.join(str(cause).split())[:300]} {_KEYS}") from None
        raise PassingError("the connection was cut") from None


def _place(address: Address) -> dict[str, str]:
    bucket, _, key = address.url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def _state(found: dict[str, Any], size: str) -> State:
    modified_s = int(found["LastModified"].timestamp()) if found.get("LastModified") else 0
    return State(found[size], plain_tag(found.get("ETag")), modified_s)


def look_up(address: Address) -> State:
    if not (place := _place(address))["Key"]:
        return MISSING
    try:
        found = _call(lambda system: system._call_s3("head_object", **place))
    except FileNotFoundError:
        return MISSING
    return _state(found, "ContentLength")


def fetch(address: Address, known: State, start: int, end: int) -> bytes:
    """Return some of a file's bytes, if it is still the file that is `known`."""

    async def request(system: S3FileSystem) -> bytes:
        span = f"bytes={start}-{end - 1}"
        found = await system._call_s3("get_object", Range=span, **_place(address))
        async with found["Body"]:
            is_other = known.tag and plain_tag(found.get("ETag")) not in (known.tag, "")
            return b"" if is_other else bytes(await found["Body"].read())

    try:
        data: bytes = _call(request)
    except FileNotFoundError:
        data = b""
    if len(data) != end - start:
        raise RefusedError(CHANGED)
    return data


def list_tree(folder: Address, recursive: bool) -> Tree:
    """List a folder or, with as few requests, all that lies below it."""
    bucket, key = _place(folder).values()
    prefix, top = key and f"{key}/", str(folder)
    query = {"Bucket": bucket, "Prefix": prefix} | ({} if recursive else {"Delimiter": "/"})
    tree: dict[str, dict[str, State | None]] = {top: {}}
    while True:
        try:
            page = _call(lambda system: system._call_s3("list_objects_v2", **query))
        except FileNotFoundError:
            return tree
        for one in page.get("CommonPrefixes", []):
            tree[top].setdefault(one["Prefix"].removeprefix(prefix).rstrip("/"), None)
        for one in page.get("Contents", []):
            *folders, name = one["Key"].removeprefix(prefix).split("/")
            here = top
            for inner in folders:
                tree[here].setdefault(inner, None)
                tree.setdefault(here := f"{here}/{inner}", {})
            if name:  # Some tools mark a folder by an empty key that ends in a slash.
                tree[here][name] = _state(one, "Size")
        if not (page.get("IsTruncated") and page.get("NextContinuationToken")):
            return tree
        query["ContinuationToken"] = page["NextContinuationToken"]

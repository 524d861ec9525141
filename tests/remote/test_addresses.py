"""Reading a file by its address: ranges, faults, credentials and signatures."""

import base64
import logging
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.web import Web

from vidgenre.remote import Address, UnreachableError, faults, locate, without_signatures

DATA = random.Random(0).randbytes(3_000_000)


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(faults, "PAUSES_S", (0, 0, 0))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("web") / "bucket").mkdir()
    (folder / "a b#.mp4").write_bytes(DATA)
    return folder


@pytest.fixture
def web(folder):
    with Web(folder.parent) as web:
        yield web


@pytest.fixture(params=["http", "s3"])
def file(request, web, monkeypatch):
    web.as_s3(monkeypatch)
    # Blocks are kept by address, so each test reads under a new one.
    monkeypatch.setattr("vidgenre.remote.ranges._of_large", _fresh_blocks)
    monkeypatch.setattr("vidgenre.remote.ranges._of_small", _fresh_blocks)
    return Address(f"{web.url}/bucket" if request.param == "http" else "s3://bucket") / "a b#.mp4"


def _fresh_blocks(url, state):
    from vidgenre.remote.ranges import _Blocks

    return _Blocks(state.size)


def test_any_reads_give_the_bytes_of_the_file(web):
    address = (Address(web.url) / "bucket/a b#.mp4").looked_up()

    @settings(derandomize=True, deadline=None, max_examples=50)
    @given(st.lists(st.tuples(st.integers(0, 3_100_000), st.integers(0, 200_000)), max_size=6))
    def check(reads):
        with address.open() as opened:
            for start, count in reads:
                opened.seek(start)
                assert opened.read(count) == DATA[start : start + count]

    check()
    assert web.sent() <= len(DATA)


def test_only_what_is_read_is_fetched(web, file):
    with file.open() as opened:
        opened.seek(2_000_000)
        assert opened.read(1000) == DATA[2_000_000:2_001_000]
    assert web.sent() < 100_000


def test_a_server_without_ranges_is_asked_once(folder):
    with (
        Web(folder.parent, ranges=False) as web,
        (Address(web.url) / "bucket/a b#.mp4").open() as f,
    ):
        for start in (2_000_000, 5, 2_999_990):
            f.seek(start)
            assert f.read(100) == DATA[start : start + 100]
        assert web.sent() == len(DATA)


@pytest.mark.parametrize("fault", [503, 429, "cut"])
def test_a_passing_fault_is_tried_again(web, file, fault):
    web.fault = lambda request: fault if len(web.requests) % 3 else None
    assert file.read_bytes() == DATA


def test_missing_is_told_from_away_and_refused(web, file):
    assert not (file.parent / "other.mp4").is_file()
    web.fault = lambda request: 403
    with pytest.raises(UnreachableError, match="refuses"):
        file.is_file()
    web.close()
    with pytest.raises(UnreachableError, match="cannot be reached"):
        file.is_file()


def test_a_file_that_changes_while_it_is_read_fails(tmp_path):
    (tmp_path / "a.mp4").write_bytes(DATA)
    with Web(tmp_path) as web, Address(f"{web.url}/a.mp4").open() as opened:
        (tmp_path / "a.mp4").write_bytes(DATA[1:])
        with pytest.raises(UnreachableError, match="has changed"):
            opened.read(10)


def test_credentials_go_to_their_own_host_alone(web, folder, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text(
        "machine localhost login n password p\ndefault login d password d"
    )
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))

    def logins(server):
        sent = (headers.get("Authorization", "Basic ") for _, _, headers, _ in server.requests)
        return {base64.b64decode(one.split(" ")[1]).decode() for one in sent}

    with Web(folder.parent) as other:
        web.fault = lambda request: other.url + request.path
        assert (Address(web.url.replace("//", "//me:w%40rd@")) / "bucket/a b#.mp4").read_bytes()
        assert (logins(web), logins(other)) == ({"me:w@rd"}, {""})
        web.requests.clear()
        assert (Address(f"http://localhost:{web.port}") / "bucket/a b#.mp4").is_file()
        assert (logins(web), logins(other)) == ({"n:p"}, {""})


def test_without_keys_no_metadata_service_is_asked(web, monkeypatch, tmp_path):
    web.as_s3(monkeypatch)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.delenv(name)
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    with Web(tmp_path) as service:  # It stands in, so that a fault here would reach no other host.
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", service.url)
        assert Address("s3://bucket/a b#.mp4").is_file()
        assert service.requests == []
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
        assert Address("s3://bucket/a b#.mp4").is_file()
        assert service.requests


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:word@a.example/v.mp4", "https://a.example/v.mp4"),
        (
            "https://a.example/v.mp4?X-Amz-Date=20270101T000000Z&X-Amz-Signature=ab&versionId=3",
            "https://a.example/v.mp4?versionId=3",
        ),
        ("https://a.example/v?sp=r&se=2027-01-01&sv=2022-11-02&sr=b&sig=x", "https://a.example/v"),
        ("https://a.example/get?clip_no=5&md5=x&expires=9", "https://a.example/get?clip_no=5"),
        ("https://a.example/v.mp4?z=" + "x" * 30 + "&t=1798761600", "https://a.example/v.mp4"),
        ("https://a.example/get?key=tv%2Fa.mp4&sig=x", "https://a.example/get?key=tv%2Fa.mp4"),
        ("https://a.example/get?key=hush&token=a.mp4", "https://a.example/get"),
        ("s3://bucket/what? #1.mp4", "s3://bucket/what? #1.mp4"),
    ],
)
def test_an_address_is_shown_without_its_secrets(url, shown):
    address = Address(url)
    assert (str(address), without_signatures(f"see {url}")) == (shown, f"see {shown}")
    assert locate(str(address)).url == pickle.loads(pickle.dumps(address)).url == url
    assert pickle.loads(pickle.dumps(str(address))).__class__ is str


def test_no_log_has_a_signature(web, caplog):
    caplog.set_level(logging.DEBUG)
    assert Address(f"{web.url}/bucket/a%20b%23.mp4?token=hush").read_bytes() == DATA
    assert "hush" not in caplog.text

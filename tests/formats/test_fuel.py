import io
import stat
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers.sample_meshes import HERE

import bandstand
from bandstand.formats.fuel import fetch, is_downloaded, is_fuel_url
from bandstand.support.errors import InputError

ARCHIVE = "/1.0/Owner/models/Oak%20Table/tip/Oak%20Table.zip"
FILES = {"model.config": "<model/>", "/meshes/top.stl": "solid"}


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture(autouse=True)
def empty_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path / "cache"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("GZ_FUEL_CACHE_PATH", "IGN_FUEL_CACHE_PATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    """A Fuel server on loopback. A reply is bytes, or a place to redirect to."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.asked.append(self.path)
            reply = mock.replies.get(self.path)
            self.send_response(404 if reply is None else 302 if isinstance(reply, str) else 200)
            self.send_header(*(("Location", reply) if isinstance(reply, str) else ("X-Ign-Resource-Version", "3")))
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else b"")

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.asked, mock.replies = [], {ARCHIVE: zipped(FILES)}
        mock.url = f"http://127.0.0.1:{mock.server_port}/1.0/Owner/models/Oak Table"
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        yield mock
        mock.shutdown()


@pytest.mark.parametrize(
    "home",
    [
        "home/.gz/fuel/fuel.gazebosim.org/openrobotics/models/oak table",
        "home/.ignition/fuel/fuel.ignitionrobotics.org/OpenRobotics/models/Oak Table",
        "elsewhere/fuel.gazebosim.org/openrobotics/models/oak%20table",
    ],
)
def test_gazebos_caches_give_the_latest_or_the_named_version(tmp_path, monkeypatch, home):
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", str(tmp_path / "elsewhere"))
    for version in ("2", "10"):
        (tmp_path / home / version / "meshes").mkdir(parents=True)
        (tmp_path / home / version / "meshes" / "top.stl").touch()
    url = "https://fuel.gazebosim.org/1.0/OpenRobotics/models/Oak%20Table"
    found = [
        fetch(url + end, download=False, source=HERE) for end in ("", "/", "/2", "/tip/files/meshes/top.stl", "/3")
    ]
    assert found == [*(tmp_path / home / path for path in ("10", "10", "2", "10/meshes/top.stl")), None]
    assert not is_downloaded(found[0])


def test_nothing_is_downloaded_unasked_or_twice(server):
    assert (fetch(server.url, download=False, source=HERE), server.asked) == (None, [])
    folder = fetch(server.url, download=True, source=HERE)
    assert ((folder / "model.config").read_text(), folder.name, is_downloaded(folder)) == ("<model/>", "3", True)
    assert fetch(f"{server.url}/3/files/meshes/top.stl", download=False, source=HERE) == folder / "meshes" / "top.stl"
    with pytest.raises(InputError, match=r"has no file 'leg.stl'"):
        fetch(f"{server.url}/tip/files/leg.stl", download=True, source=HERE)
    assert server.asked == [ARCHIVE]


def test_a_model_that_cannot_be_downloaded_is_left_out_only_on_request(server):
    server.replies = {}
    text = f"<sdf version='1.9'><world name='w'><include><uri>{server.url}</uri></include></world></sdf>"
    with pytest.raises(InputError, match=r"answers 404.*--skip-missing"):
        bandstand.load(text, download=True)
    (finding,) = bandstand.load(text, download=True, skip_missing=True).findings
    assert (finding.kind, "answers 404" in finding.message) == ("ignored", True)


def test_a_redirect_is_followed_but_not_to_another_protocol(server):
    server.replies = {ARCHIVE: f"ftp://127.0.0.1:{server.server_port}/stored", "/stored": zipped(FILES)}
    with pytest.raises(InputError, match="not an https address"):
        fetch(server.url, download=True, source=HERE)
    server.replies[ARCHIVE] = "/stored"
    assert (fetch(server.url, download=True, source=HERE) / "model.config").exists()


@pytest.mark.parametrize("end", ["a/tip/files/../../x", "a/1/files/%2e%2e/x", "%2e%2e", "a%2fb", "a%5cb", "a%00"])
def test_a_url_cannot_name_a_place_outside_the_cache(end):
    assert is_fuel_url("https://127.0.0.1/1.0/owner/models/a")
    assert not is_fuel_url(f"https://127.0.0.1/1.0/owner/models/{end}")


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


REFUSED = {
    "404": None,
    "outside its folder": zipped(FILES | {"../../escaped": ""}),
    "would land outside": zipped(FILES | {"a\\..\\..\\escaped": ""}),
    "land outside its": zipped(FILES | {"C:/escaped": ""}),
    "a link": zipped(FILES | {link("meshes2"): ".."}),
    "unpacks to more than": zipped({"zeros": bytes(3 * 2**20)}),
    "larger than the limit": bytes(2 * 2**20),
    "has 11 files": zipped({str(index): "" for index in range(11)}),
    "unusual compression": zipped(FILES, zipfile.ZIP_BZIP2),
    "not a whole zip": zipped(FILES)[:-30],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_download_is_refused_and_leaves_nothing(server, tmp_path, monkeypatch, message):
    limits = {"download.MAX_ARCHIVE_BYTES": 2**20, "archives.MAX_UNPACKED_BYTES": 2**21, "archives.MAX_FILES": 10}
    for limit, value in limits.items():
        monkeypatch.setattr(f"bandstand.formats.fuel.{limit}", value)
    server.replies[ARCHIVE] = REFUSED[message]
    with pytest.raises(InputError, match=f"world.sdf:7: cannot download .*{message}"):
        fetch(server.url, download=True, source=HERE)
    assert not [path for path in tmp_path.rglob("*") if not path.is_dir()]
    assert fetch(server.url, download=False, source=HERE) is None


def test_a_cache_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="Set BANDSTAND_CACHE"):
        fetch(server.url, download=True, source=HERE)

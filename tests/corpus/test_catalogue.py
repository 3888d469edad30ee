import dataclasses
import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from targman.corpus import download
from targman.corpus.catalogue import SOURCES, get_pair, read_named
from targman.errors import UserError

TEXT = b"\\id RUT\n\\c 1\n\\v 1 Go\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder served on the loopback address, and a function that makes sources for it."""
    folder = tmp_path / "site"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv("TARGMAN_SOURCES", raising=False)
    monkeypatch.setenv("TARGMAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digests = {"a.usfm": hashlib.sha256(TEXT).hexdigest()}
    monkeypatch.setattr(download, "checksums", lambda name: digests)
    url = f"http://127.0.0.1:{server.server_port}/"
    yield folder, lambda name: dataclasses.replace(SOURCES["web"], url=url + name)
    server.shutdown()
    server.server_close()


def publish(folder, data):
    (folder / "a.usfm").write_bytes(data)
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("a.usfm", data)


@pytest.mark.parametrize("name", ["", "a.zip"])
def test_downloads_are_checked_cached_and_mended(site, name):
    folder, source = site
    with pytest.raises(UserError, match=r"HTTP 404.*TARGMAN_SOURCES.*targman demo"):
        source(name).read()
    publish(folder, TEXT + b"altered")
    with pytest.raises(UserError, match="not the file that the catalogue pins"):
        source(name).read()
    publish(folder, TEXT)
    cached = download.download(source(name))
    (cached if name else cached / "a.usfm").write_bytes(b"damaged")
    assert source(name).read()[0].text == "Go"
    publish(folder, b"gone")
    assert source(name).read()[0].text == "Go"


def test_a_folder_of_sources_is_used_for_what_it_has(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TARGMAN_SOURCES", str(tmp_path))
    with pytest.raises(UserError, match=r"has no sahidic\.ot_TT\.zip and"):
        read_named("sahidic")
    (tmp_path / "sahidic-ot.tsv").write_text("ref\ttext\nRUT 1:1\tⲁ\n", encoding="utf-8")
    assert len(read_named("sahidic")) == 1
    assert "no Sahidica New Testament" in capsys.readouterr().err
    (tmp_path / "web").mkdir()
    pair = get_pair("eng-cop")
    assert [source.name for source in pair.sources] == ["sahidic-ot", "web"]
    before = pair.fingerprint()
    (tmp_path / "web" / "a.usfm").write_bytes(TEXT)
    assert pair.fingerprint() != before


def test_every_checksum_is_that_of_the_real_file(shared):
    checked = 0
    for source in SOURCES.values():
        copy = shared / "sources" / source.local
        for name, digest in download.checksums(source.name).items():
            data = ((copy if copy.is_dir() else zipfile.Path(copy)) / name).read_bytes()
            checked += hashlib.sha256(data).hexdigest() == digest or pytest.fail(name)
    assert checked > 240


def test_the_catalogue_is_listed(cli):
    assert "CC BY-NC 4.0" in cli("corpus", "sources").stdout
    assert "not a catalogued pair (en-syr" in cli("corpus", "build", "en-xx", "-o", "x").stderr

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from structkern import fetch_dataset
from tests.io.data_files import zipped_tu

SET = zipped_tu()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if (body := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.withheld = {"/SET.zip": SET}, 0, 0
        mirror = f"http://127.0.0.1:{server.server_port}/"
        server.fetch = lambda name="SET", **options: fetch_dataset(name, cache=tmp_path, mirror=mirror, **options)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(server):
    assert server.fetch().y.tolist() == server.fetch().y.tolist() == [1, -1]
    assert server.requests == 1


def test_a_moleculenet_set_has_its_usual_target(server):
    server.files["/HIV.csv"] = b"smiles,activity,HIV_active\nCCO,CI,0\nCCN,CA,1\n"
    assert server.fetch("HIV").y.tolist() == [0, 1]
    assert server.fetch("hiv", y="activity").y.tolist() == ["CI", "CA"]


def test_a_damaged_cache_is_replaced_but_only_by_the_same_file(server, tmp_path):
    server.fetch()
    (tmp_path / "SET.zip").write_bytes(b"damaged")
    assert len(server.fetch()) == 2
    (tmp_path / "SET.zip").unlink()
    server.files["/SET.zip"] = SET + b"\0"
    with pytest.raises(ValueError, match=r"delete .*SET\.zip\.sha256"):
        server.fetch()


def test_a_given_checksum_is_enforced(server, tmp_path):
    with pytest.raises(ValueError, match="Check sha256"):
        server.fetch(sha256="0" * 64)
    assert not list(tmp_path.iterdir())
    assert len(server.fetch(sha256=hashlib.sha256(SET).hexdigest())) == 2


def test_a_failed_download_leaves_nothing_in_the_cache(server, tmp_path):
    with pytest.raises(OSError, match=r"OTHER\.zip could not be fetched.*404"):
        server.fetch("OTHER")
    server.files["/PAGE.zip"] = b"<html>Please sign in</html>"
    with pytest.raises(ValueError, match="zip file cannot be read"):
        server.fetch("PAGE")
    server.withheld = 100
    with pytest.raises(OSError, match="could not be fetched"):
        server.fetch()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["../SET", "a/b", "", None])
def test_a_name_is_not_a_path(server, name):
    with pytest.raises(ValueError, match="not the name of a data set"):
        server.fetch(name)
    assert server.requests == 0

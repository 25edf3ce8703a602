"""An HTTP server for the built site that mimics GitHub Pages: sub-path, gzip and open CORS.

`python -m e2e.hosting` fills the build cache.
"""

import gzip
import mimetypes
import shutil
import tempfile
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from rwlab.build import OFFLINE_FILE, build_site, load_or_build_site

URL_PREFIX = "/some/project/"
COMPRESSED_SUFFIXES = {".html", ".js", ".mjs", ".wasm", ".json", ".css"}


@cache
def read_response_body(path):
    """Return the bytes that the server sends for `path`, gzipped if its suffix calls for it."""
    data = path.read_bytes()
    return gzip.compress(data, 6) if path.suffix in COMPRESSED_SUFFIXES else data


@contextmanager
def serve_directory(directory):
    """Serve `directory` on a free loopback port, and yield its base URL."""

    class RequestHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = directory / (self.path.removeprefix(URL_PREFIX) or "index.html")
            if not self.path.startswith(URL_PREFIX) or not path.is_file():
                return self.send_error(404)
            self.send_response(200)
            self.send_header(
                "Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream"
            )
            self.send_header("Content-Length", str(len(read_response_body(path))))
            self.send_header("Access-Control-Allow-Origin", "*")
            if path.suffix in COMPRESSED_SUFFIXES:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            return self.wfile.write(read_response_body(path))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        server.handle_error = lambda *arguments: None  # Browsers disconnect when tests end.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{URL_PREFIX}"
        server.shutdown()


class HostedSite(NamedTuple):
    """The build directory, and the base URLs of the hosted and offline builds."""

    directory: Path
    hosted: str
    offline: str


@contextmanager
def build_and_serve_site():
    """Build and serve the site, and yield a `HostedSite`.

    The offline file is copied to an otherwise empty directory, whose path has spaces and a non-
    ASCII character.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory, offline_directory = (
            Path(temporary_directory, "site"),
            Path(temporary_directory, "My Lectures", "wöche 1"),
        )
        build_site(directory)
        offline_directory.mkdir(parents=True)
        offline_file = Path(shutil.copy(directory / OFFLINE_FILE, offline_directory))
        with serve_directory(directory) as url:
            yield HostedSite(directory, url, offline_file.as_uri())


if __name__ == "__main__":
    load_or_build_site()

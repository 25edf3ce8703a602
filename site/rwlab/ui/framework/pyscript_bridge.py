"""The PyScript bridge, the only module that uses browser APIs: exposes `App` to JavaScript."""

import gc
import site
import sys
import zipfile
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from pyscript import window
from pyscript.ffi import create_proxy

from rwlab.ui.framework.app import App

_SITE_PACKAGES = Path(site.getsitepackages()[0])


class _SitePackagesFinder:
    """Finds modules in site-packages whose parent package came from the startup archive.

    Such a package's `__path__` lists only that archive.
    """

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(_SITE_PACKAGES.joinpath(*name.split(".")[:-1]))])


def install_archive(archive_path: str) -> None:
    """Extract the zip file at `archive_path` into site-packages, and delete it."""
    with zipfile.ZipFile(archive_path) as archive:
        archive.extractall(_SITE_PACKAGES)
    Path(archive_path).unlink()
    for directory in list(sys.path_importer_cache):
        if directory.startswith(str(_SITE_PACKAGES)):
            del sys.path_importer_cache[directory]  # Its finder caches the old directory listing.


sys.meta_path.append(_SitePackagesFinder)
_app = App()
# sitecustomize.py disabled the garbage collector, which never needs to scan imported objects.
gc.freeze()
gc.enable()
# These proxies live as long as the page. All other values cross the FFI as strings.
window.rwlabConnect(
    *map(
        create_proxy, (_app.receive_events, _app.resume_tasks, _app.draw_charts, _app.export_image)
    )
)

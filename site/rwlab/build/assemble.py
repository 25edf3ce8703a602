"""Assembly of the hosted site and the offline file from pages, scripts and Python archives."""

import json
from base64 import b64encode
from pathlib import Path

import deflate

from rwlab.build import mathml, patches, prerender, python_bundle
from rwlab.build.bundle_plan import STARTUP_ARCHIVE, get_page_module_name
from rwlab.build.cache import FileContents, compute_digest
from rwlab.build.dependencies import WEB_DIRECTORY, fetch_dependencies, run_node_script
from rwlab.build.licenses import collect_licenses
from rwlab.build.manifest import Asset, Manifest, PageManifest
from rwlab.build.page_registry import PAGES
from rwlab.build.publish import ASSETS_DIRECTORY, INDEX_FILE, LICENSES_FILE, OFFLINE_FILE

_MIME_TYPES = {".wasm": "application/wasm", ".zip": "application/zip", ".json": "application/json"}
_PLOTLY_SCRIPT = "node_modules/plotly.js-cartesian-dist-min/plotly-cartesian.min.js"


def _get_mime_type(file_name: str) -> str:
    return _MIME_TYPES.get(Path(file_name).suffix, "text/javascript")


def _load_interpreter(dependency_directory: Path, bundle_directory: Path) -> FileContents:
    """Return the patched files of Pyodide and PyScript."""
    pyodide = dependency_directory / "node_modules/pyodide"
    return {
        "pyodide.asm.wasm": (pyodide / "pyodide.asm.wasm").read_bytes(),
        "pyodide.asm.mjs": patches.patch_emscripten((pyodide / "pyodide.asm.mjs").read_bytes()),
        "pyodide.mjs": patches.validate_pyodide((pyodide / "pyodide.mjs").read_bytes()),
        "pyscript.js": patches.patch_pyscript((bundle_directory / "pyscript.js").read_bytes()),
    }


def _compress_asset(content: bytes) -> bytes:
    """Gzip `content` with libdeflate, whose output is 3% smaller than zlib's in the same time."""
    return bytes(deflate.gzip_compress(content, 10))


def _write_hosted_asset(site_directory: Path, name: str, content: bytes) -> Asset:
    """Write `content` under a file name that includes its hash, and return its manifest entry."""
    stem, suffix = Path(name).stem, Path(name).suffix
    # Hosts compress scripts and WebAssembly, but not archives. The suffix is .bin because some
    # hosts decompress a .gz file in transit.
    is_gzipped = suffix == ".zip"
    body = _compress_asset(content) if is_gzipped else content
    path = f"{ASSETS_DIRECTORY}/{stem}.{compute_digest([content])}"
    path += ".bin" if is_gzipped else suffix
    (site_directory / path).write_bytes(body)
    return Asset(path=path, type=_get_mime_type(name), size=len(body), gzipped=is_gzipped)


def _build_page_manifests(home_page: str) -> dict[str, PageManifest]:
    """Return the manifest entry of each page, by page name."""
    return {
        name: PageManifest(
            title=config.title,
            menu=config.parent_page or name,
            module=get_page_module_name(name),
            text=None if name == home_page else f"{name}.json",
            max_file_bytes=config.max_file_bytes,
            max_file_count=config.max_file_count,
            progress_keys=list(config.progress_keys),
        )
        for name, config in PAGES.items()
    }


def assemble_site(site_directory: Path) -> None:
    """Write the site to the empty `site_directory`, and intermediate files to its parent."""
    dependency_directory = fetch_dependencies()
    archives, required_archives = python_bundle.build_python_archives(
        dependency_directory, {name: config.dependencies for name, config in PAGES.items()}
    )
    pages = {name: prerender.prerender_page(name) for name in PAGES}
    bundle_directory = site_directory.parent / "bundles"
    bundle_directory.mkdir()
    html = "".join(page["html"] for page in pages.values())
    mathml.write_math_font(dependency_directory, html, bundle_directory / "math.woff")
    run_node_script("bundle.mjs", dependency_directory, WEB_DIRECTORY, bundle_directory)
    bundled_packages = json.loads((bundle_directory / "bundled.json").read_bytes())
    licenses = collect_licenses(dependency_directory, bundled_packages)

    home_page, *other_pages = PAGES
    runtime_files = {
        **_load_interpreter(dependency_directory, bundle_directory),
        STARTUP_ARCHIVE: archives[STARTUP_ARCHIVE],
    }
    plotly_script = patches.patch_plotly((dependency_directory / _PLOTLY_SCRIPT).read_bytes())
    # In order of first use, because the offline file starts to run while it is being parsed.
    files = {f"{name}.json": json.dumps(pages[name]).encode() for name in other_pages}
    files |= {"plotly.js": plotly_script, **runtime_files, **archives}

    def write_document(file_name: str, assets: dict[str, Asset], embedded: FileContents) -> None:
        """Write an HTML document whose manifest lists `assets`, with `embedded` in base64."""
        manifest = Manifest(
            offline=bool(embedded),
            assets=assets,
            runtime=list(runtime_files),
            lock=python_bundle.build_pyodide_lock(dependency_directory),
            interpreter=prerender.INTERPRETER_URL,
            home=home_page,
            pages=_build_page_manifests(home_page),
            archives=required_archives,
        )
        payloads = {name: b64encode(content).decode() for name, content in embedded.items()}
        document = prerender.render_document(
            bundle_directory, manifest, pages[home_page], licenses, payloads
        )
        (site_directory / file_name).write_bytes(document.encode())

    (site_directory / ASSETS_DIRECTORY).mkdir()
    hosted_assets = {
        name: _write_hosted_asset(site_directory, name, content) for name, content in files.items()
    }
    write_document(INDEX_FILE, hosted_assets, {})
    compressed_files = {name: _compress_asset(content) for name, content in files.items()}
    embedded_assets = {
        name: Asset(type=_get_mime_type(name), size=len(content), gzipped=True)
        for name, content in compressed_files.items()
    }
    write_document(OFFLINE_FILE, embedded_assets, compressed_files)
    (site_directory / LICENSES_FILE).write_bytes(licenses.encode("utf-8-sig"))
    (site_directory / ".nojekyll").touch()

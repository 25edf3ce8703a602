// Python startup and package installation. Pyodide is loaded from the site's assets and passed to
// PyScript, which runs rwlab.ui.framework.pyscript_bridge.

import {
  compileWasmAsset,
  createAssetUrl,
  manifest,
  openAsset,
  readAssetBytes,
  runWithoutStackTraces,
} from "./assets.js";
import { yieldToBrowser } from "./dom.js";
import { generateId } from "./session_store.js";

const PYODIDE_BASE_URL = manifest.interpreter;
const STDLIB_URL = `${PYODIDE_BASE_URL}python.zip`;
const UPLOAD_CHUNK_SIZE = 200;

/** @type {(pyodide: Promise<Pyodide>) => void} */
let resolvePyodide;
/** @type {Promise<Pyodide>} Created eagerly, since files may be opened before loading starts. */
const pyodideReady = new Promise((resolve) => (resolvePyodide = resolve));
pyodideReady.catch(() => {}); // `startPython` reports the error.
/** @type {Map<string, Promise<void>>} By archive name. */
const archiveInstalls = new Map();

/**
 * Import the asset `name` as an ES module.
 * @param {string} name
 */
const importAsset = async (name) => import(await createAssetUrl(name));

/**
 * Run `load` with `fetch` and `WebAssembly.instantiateStreaming` patched to return preloaded
 * assets, since Pyodide accepts only URLs.
 * @param {WebAssembly.Module} wasmModule
 * @param {ArrayBuffer} stdlib
 * @param {() => Promise<Pyodide>} load
 * @returns {Promise<Pyodide>}
 */
async function runWithPreloadedAssets(wasmModule, stdlib, load) {
  const [originalFetch, originalInstantiate] = [fetch, WebAssembly.instantiateStreaming];
  try {
    return await new Promise((resolve, reject) => {
      window.fetch = async (url, ...rest) =>
        String(url).startsWith(PYODIDE_BASE_URL)
          ? new Response(String(url) === STDLIB_URL ? stdlib : null)
          : originalFetch(url, ...rest);
      WebAssembly.instantiateStreaming = async (_, imports) => {
        const instance = WebAssembly.instantiate(wasmModule, imports);
        instance.catch(reject); // Pyodide would only log the error, and then hang.
        return { module: wasmModule, instance: await instance };
      };
      load().then(resolve, reject);
    });
  } finally {
    [window.fetch, WebAssembly.instantiateStreaming] = [originalFetch, originalInstantiate];
  }
}

/**
 * Download Pyodide, and initialize it once `prerequisite` has resolved.
 * @param {Promise<void>} prerequisite
 */
async function startPyodide(prerequisite) {
  const [wasmModule, { loadPyodide }, emscriptenModule, stdlib] = await Promise.all([
    compileWasmAsset("pyodide.asm.wasm"),
    importAsset("pyodide.mjs"),
    importAsset("pyodide.asm.mjs"),
    readAssetBytes("python.zip"),
    prerequisite,
  ]);
  const options = {
    indexURL: PYODIDE_BASE_URL,
    packageBaseUrl: PYODIDE_BASE_URL,
    // This option is experimental, so the build checks that it exists (rwlab/build/patches.py).
    createPyodideModule: emscriptenModule.default,
    lockFileContents: manifest.lock,
    stdLibURL: STDLIB_URL,
    stderr: console.error, // By default a traceback is logged as a warning.
  };
  return runWithoutStackTraces(() =>
    runWithPreloadedAssets(wasmModule, stdlib, () => loadPyodide(options)),
  );
}

/**
 * Write files to a new directory of Pyodide's in-memory file system, and return its path.
 * Each file is named by its index, and names.json lists the original names.
 * @param {string[]} fileNames
 * @param {ArrayBuffer[]} contents
 */
export async function writeUploads(fileNames, contents) {
  const { FS } = await pyodideReady;
  const directory = `/tmp/opened-${generateId()}`;
  FS.mkdir(directory);
  for (const [index, content] of contents.entries()) {
    FS.writeFile(`${directory}/${index}`, new Uint8Array(content), { canOwn: true });
    if ((index + 1) % UPLOAD_CHUNK_SIZE === 0) await yieldToBrowser();
  }
  const namesJson = new TextEncoder().encode(JSON.stringify(fileNames));
  FS.writeFile(`${directory}/names.json`, namesJson, { canOwn: true });
  return directory;
}

/**
 * Start Pyodide and PyScript, and resolve to the app's entry points.
 * @param {Promise<void>} prerequisite Delays initialization, which blocks the main thread, but not
 *   the downloads.
 * @returns {Promise<PythonEntryPoints>}
 */
export function startPython(prerequisite) {
  return new Promise((resolve, reject) => {
    window.rwlabPyodide = startPyodide(prerequisite);
    window.rwlabPyodide.catch(reject);
    resolvePyodide(window.rwlabPyodide);
    window.rwlabConnect = (receiveEvents, resumeTasks, drawCharts, exportImage) =>
      resolve({ receiveEvents, resumeTasks, drawCharts, exportImage });
    addEventListener("py:all-done", () => reject(new Error("Python stopped while starting.")));
    importAsset("pyscript.js").catch(reject);
  });
}

/**
 * Make the modules in the zip asset `name` importable.
 * @param {string} name
 */
async function installArchive(name) {
  const [archive, pyodide] = await Promise.all([readAssetBytes(name), window.rwlabPyodide]);
  pyodide.FS.writeFile(`/tmp/${name}`, new Uint8Array(archive), { canOwn: true });
  pyodide.runPython(`rwlab.ui.framework.pyscript_bridge.install_archive("/tmp/${name}")`);
  await yieldToBrowser();
}

/**
 * Download and install the archives of a page's module or a lazily loaded one, and import it.
 * @param {string} moduleName
 * @param {Promise<unknown>} [pythonStarted]
 */
export async function importPythonModule(moduleName, pythonStarted) {
  const archiveNames = manifest.archives[moduleName];
  await Promise.all([pythonStarted, ...archiveNames.map(openAsset)]);
  for (const name of archiveNames) {
    if (!archiveInstalls.has(name)) archiveInstalls.set(name, installArchive(name));
    await archiveInstalls.get(name);
  }
  (await window.rwlabPyodide).runPython(`import ${moduleName}`);
}

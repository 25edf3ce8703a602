// Handlers for `data-action` buttons, which need no Python: display mode, printing, chart images
// and opening files (by the file picker or by drag and drop).

import { manifest } from "./assets.js";
import { drawCharts, renderChartImage } from "./charts.js";
import { chooseDirectoryFiles, listDroppedFiles } from "./directories.js";
import { setDisplayMode } from "./display_mode.js";
import { findClosest, getById, getBySelector, root } from "./dom.js";
import { revealElement, showNotification } from "./dom_patch.js";
import { activeSession, sendEvent } from "./event_queue.js";
import { buildOpenEvent, buildUploadEvent, saveFile } from "./files.js";
import { navigateTo, pushStep, restartSession, updateUrl } from "./router.js";
import { store } from "./session_store.js";
import { addShareListeners, SHARE_HANDLERS } from "./share.js";
import { retryLoading } from "./status.js";

/** @import { DisplayMode } from "./url.js" */

/** Incremented by each call of `openFiles`, so that a superseded call can discard its result. */
let latestOpenId = 0;

/**
 * Merge `changes` into the current display mode, and write the result to the URL.
 * @param {DisplayMode} changes
 */
function updateDisplayMode(changes) {
  setDisplayMode({ ...store.look, ...changes });
  updateUrl();
}

/**
 * Download the chart that contains `button`, unless the chart is stale.
 * @param {HTMLButtonElement} button Its value is the image format.
 */
async function saveChartImage(button) {
  const figure = button.closest("figure");
  const plot = getBySelector(figure, ".plot");
  const caption = getBySelector(figure, "figcaption");
  const isCurrent =
    plot.matches("[data-ready] [data-current]") ||
    !plot.closest("[data-stale], [data-withheld], [data-working]");
  const image = isCurrent && (await renderChartImage(plot, caption.textContent, button.value));
  if (image) saveFile(`${plot.id}.${button.value}`, image);
  else {
    showNotification({ text: "This chart is not up to date, so it was not saved.", warning: true });
  }
}

/**
 * Return the name of the page that should open the dropped `files`.
 *
 * A .rw file is a design. Multiple files, a directory's files, JSON and a workbook are data. A
 * single text file may be either, so the current page opens it if it accepts files; otherwise CSV
 * and TSV count as data.
 * @param {File[]} files
 */
function selectPageForFiles(files) {
  const { pages } = manifest;
  const currentPage = activeSession.page;
  /** @param {RegExp} pattern */
  const allNamesMatch = (pattern) => files.every((file) => pattern.test(file.name));
  const isDesign = allNamesMatch(/\.rw$/i);
  const isData = !isDesign && (files.length > 1 || allNamesMatch(/\/|\.(xlsx|jsonl?|ndjson)$/i));
  const candidates = Object.keys(pages).filter((page) => pages[page].max_file_bytes);
  if (!isDesign && !isData && candidates.includes(currentPage)) return currentPage;
  const needsDataPage = isData || allNamesMatch(/\.(csv|tsv)$/i);
  return candidates.find((page) => pages[page].max_file_count > 1 === needsDataPage) ?? currentPage;
}

/**
 * Read the files and send them to Python, navigating first if they belong on another page.
 * @param {Iterable<File> | null} fileList
 * @param {boolean} [isDrop] False for the file picker, whose files are for the current page.
 */
async function openFiles(fileList, isDrop = false) {
  const files = [...(fileList ?? [])];
  if (!files.length) return;
  const page = isDrop ? selectPageForFiles(files) : activeSession.page;
  const openId = ++latestOpenId;
  const pageManifest = manifest.pages[page];
  const event = await (pageManifest.max_file_count > 1
    ? buildUploadEvent(files, pageManifest)
    : buildOpenEvent(files[0], pageManifest.max_file_bytes));
  // A large selection may finish reading after a later, smaller one.
  if (!event || openId !== latestOpenId) return;
  if (activeSession.page !== page) navigateTo(page);
  sendEvent(event);
}

/**
 * Return whether a toggle button is on.
 * @param {HTMLButtonElement} button
 */
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

/** @type {Record<string, (button: HTMLButtonElement) => unknown>} Keyed by `data-action`. */
const BUTTON_HANDLERS = {
  retry: retryLoading,
  skip: () => revealElement("main"),
  reveal: (button) => {
    pushStep();
    revealElement(button.value);
  },
  restart: restartSession,
  "toggle-design": (button) =>
    button.setAttribute("aria-expanded", String(button.getAttribute("aria-expanded") !== "true")),
  dismiss: () => showNotification({ text: "" }),
  dialog: (button) => getById(button.value, HTMLDialogElement).showModal(),
  close: (button) => button.closest("dialog")?.close(),
  projector: (button) => updateDisplayMode({ view: isPressed(button) ? "" : "projector" }),
  dark: (button) => updateDisplayMode({ theme: isPressed(button) ? "light" : "dark" }),
  "choose-file": () => getById("file").click(),
  "choose-directory": async () => openFiles(await chooseDirectoryFiles()),
  print: () => print(),
  ...SHARE_HANDLERS,
  image: saveChartImage,
};

/**
 * Return whether a drag carries files.
 * @param {DragEvent} event
 */
const hasFiles = (event) => event.dataTransfer?.types.includes("Files");

/** Register the listeners for action buttons, file input, the system theme and printing. */
export function addButtonListeners() {
  addEventListener("click", ({ target }) => {
    const button = findClosest(target, "[data-action]", HTMLButtonElement);
    if (button?.dataset.action) BUTTON_HANDLERS[button.dataset.action](button);
  });
  addEventListener("change", async ({ target }) => {
    const fileInput = findClosest(target, "[type=file]", HTMLInputElement);
    if (!fileInput) return;
    await openFiles(fileInput.files);
    fileInput.value = "";
  });
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", async (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    const maxCount = Math.max(...Object.values(manifest.pages).map((page) => page.max_file_count));
    openFiles(await listDroppedFiles(event.dataTransfer, maxCount), true);
  });
  addShareListeners();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
    updateDisplayMode({}),
  );
  // Charts have pixel sizes, so they must be redrawn before the print layout is computed.
  for (const eventType of ["beforeprint", "afterprint"]) {
    addEventListener(eventType, () => {
      root.toggleAttribute("data-printing", eventType === "beforeprint");
      drawCharts();
    });
  }
}

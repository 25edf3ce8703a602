// The Share dialog: copying a URL, embed HTML, the QR code, and opening a pasted URL.

import { correction, generate } from "lean-qr";
import { toSvgDataURL } from "lean-qr/extras/svg";
import { manifest } from "./assets.js";
import { findClosest, getById, getBySelector } from "./dom.js";
import { showNotification } from "./dom_patch.js";
import { activeSession, flushPendingInput, hasBlockedEdits, isBusy } from "./event_queue.js";
import { copyText } from "./files.js";
import { saveStore, store } from "./session_store.js";
import { formatHash } from "./url.js";

/** A QR code with more modules per side is hard to scan from the back of a lecture hall. */
const MAX_LEGIBLE_QR_SIZE = 100;

/** @type {{ page: string, state: string }} The route that the open dialog shares. */
let sharedRoute;

/** Return the URL to which a shared hash is appended. A local path is private, so it is omitted. */
function getBaseUrl() {
  if (store.hosted) return store.hosted;
  return location.protocol === "file:" ? "rwlab-offline.html" : location.href.split("#")[0];
}

/** Return the page's note on what a link to it omits, after a space, or "" if it has none. */
const getLinkNote = () => ` ${document.getElementById("link-note")?.textContent ?? ""}`.trimEnd();

/**
 * Copy `url`, with instructions if it refers to the offline file.
 * @param {string} url
 */
function copyUrl(url) {
  const needsPasting = manifest.offline && !store.hosted;
  const advice = needsPasting ? " To open it, paste it under Share in any copy of the lab." : "";
  copyText(url, `Link copied.${advice}${getLinkNote()}`);
}

/** Flush pending input, and return whether the state includes every edit. Warn if it does not. */
function ensureStateIsCurrent() {
  if (hasBlockedEdits()) {
    const text = "A link would lack your changes until the simulator has loaded. Try again then.";
    showNotification({ text, warning: true });
  }
  flushPendingInput();
  return !hasBlockedEdits();
}

/**
 * Draw the QR code for `url`, and return help text on how to use it or why there is none.
 * @param {string} url
 */
function drawQrCode(url) {
  let qrCode;
  try {
    qrCode = generate(url, { minCorrectionLevel: correction.L });
  } catch {
    getById("share-code").hidden = true;
    return "This link is too long for a QR code. Copy it instead.";
  }
  getById("share-code").hidden = false;
  const dataUrl = toSvgDataURL(qrCode, { on: "#000", off: "#fff", pad: 4 });
  for (const id of ["share-code", "code-dialog"]) {
    getBySelector(getById(id), "img", HTMLImageElement).src = dataUrl;
  }
  if (!/^https?:\/\/(?!localhost|127\.)/.test(url)) {
    return "Phones cannot reach this copy of the lab. The code is of use with a hosted one.";
  }
  const isDense = qrCode.size > MAX_LEGIBLE_QR_SIZE;
  const advice = isDense ? " This one is dense, so students may need to come close." : "";
  return `For a lecture hall: click the code to fill the screen with it.${advice}`;
}

/** Fill in the dialog's URL, QR code and embed HTML from `sharedRoute`. */
function updateShareDialog() {
  const url = getBaseUrl() + formatHash(sharedRoute, {});
  getById("share-link", HTMLInputElement).value = url;
  getById("code-help").textContent = drawQrCode(url);
  if (manifest.offline) return;
  const embedUrl = getBaseUrl() + formatHash(sharedRoute, { view: "embed" });
  const escapedUrl = embedUrl.replaceAll("&", "&amp;");
  getById("share-embed", HTMLInputElement).value =
    `<iframe src="${escapedUrl}" title="Rescorla-Wagner Lab" width="100%" height="760"></iframe>`;
}

/**
 * Return the `page?state` in the `data-shared` attribute of `element`, unless it is hidden.
 *
 * An exercise or a class's game is shared without the user's progress, so Python supplies that
 * route. This waits for Python to process the latest edit, which may leave nothing to share.
 * @param {HTMLElement} element
 */
async function readExplicitRoute(element) {
  while (isBusy()) await new Promise(requestAnimationFrame);
  return element.offsetParent ? element.dataset.shared : undefined;
}

/** Navigate to the exercise that is being written in the lab. */
async function openExercise() {
  const route = ensureStateIsCurrent() && (await readExplicitRoute(getById("exercise-link")));
  if (route) location.hash = `/${route}`;
}

/**
 * Open the dialog for the explicit route that applies to `button`, or else for the active session.
 * @param {HTMLButtonElement} button
 */
async function openShareDialog(button) {
  if (!ensureStateIsCurrent()) return;
  const routeElement =
    findClosest(button, "[data-shared]", HTMLElement) ?? document.getElementById("exercise");
  const explicitRoute = routeElement && (await readExplicitRoute(routeElement));
  if (routeElement && !explicitRoute) return;
  const [page, state] = explicitRoute?.split("?") ?? [];
  sharedRoute = explicitRoute ? { page, state } : activeSession;
  getById("share-what").textContent = explicitRoute
    ? (routeElement?.dataset.sharedLabel ?? "A link to the blank exercise")
    : `A link to this page${getLinkNote() ? `.${getLinkNote()}` : ", exactly as it is now"}`;
  getById("share-exercise").hidden =
    Boolean(explicitRoute) || !document.getElementById("tool-exercise");
  updateShareDialog();
  getById("share-dialog", HTMLDialogElement).showModal();
}

/** @type {Record<string, (button: HTMLButtonElement) => unknown>} Keyed by `data-action`. */
export const SHARE_HANDLERS = {
  share: openShareDialog,
  "open-exercise": openExercise,
  "copy-link": () =>
    ensureStateIsCurrent() && copyUrl(getBaseUrl() + formatHash(activeSession, {})),
  "copy-route": (button) => ensureStateIsCurrent() && copyUrl(getBaseUrl() + button.value),
  "copy-shared": (button) => {
    button.closest("dialog")?.close();
    copyUrl(getById("share-link", HTMLInputElement).value);
  },
  "copy-embed": (button) => {
    button.closest("dialog")?.close();
    copyText(getById("share-embed", HTMLInputElement).value);
  },
};

/**
 * Navigate to the hash of the pasted URL, or show an error if it has none.
 * @param {Event} event The form's submit event.
 */
function openPastedUrl(event) {
  event.preventDefault();
  const input = getById("pasted-link", HTMLInputElement);
  const url = input.value.replace(/\s/g, "");
  const hashIndex = url.indexOf("#/");
  getById("pasted-problem").textContent =
    hashIndex < 0 ? "A link to the lab has #/ in it. This has not." : "";
  if (hashIndex < 0) return;
  getById("share-dialog", HTMLDialogElement).close();
  input.value = "";
  location.hash = url.slice(hashIndex);
}

/** Register the listeners for the dialog's paste form and, offline, its hosted URL input. */
export function addShareListeners() {
  getById("paste-form").addEventListener("submit", openPastedUrl);
  if (!manifest.offline) return;
  const hostedUrlInput = getById("hosted-address", HTMLInputElement);
  hostedUrlInput.value = store.hosted ?? "";
  hostedUrlInput.addEventListener("input", () => {
    const url = hostedUrlInput.value.split("#")[0].trim();
    store.hosted = !url || /^https?:\/\//i.test(url) ? url : `https://${url}`;
    saveStore();
    updateShareDialog();
  });
}

// File downloads, file uploads, the clipboard and the unload prompt.

import { getById } from "./dom.js";
import { showNotification } from "./dom_patch.js";
import { writeUploads } from "./pyodide_loader.js";

/** Reading more files than this is slow enough to need a notification. */
const MAX_SILENT_FILE_COUNT = 100;
/** @type {Record<string, string>} Keyed by file extension. */
const MIME_TYPES = { csv: "text/csv", rw: "application/octet-stream" };

/** @type {{ name: string, parts: BlobPart[] } | null} */
let pendingDownload = null;

/**
 * Notify the user if the sandbox of an embedding frame blocks, or may block, a download.
 * A blocked download raises no error, and a cross-origin frame cannot be inspected.
 * @param {string} fileName
 */
function warnIfDownloadBlocked(fileName) {
  if (window.top === window) return;
  const sandbox = window.frameElement?.getAttribute("sandbox");
  if (sandbox === null || sandbox?.includes("allow-downloads")) return;
  const isBlocked = sandbox !== undefined;
  const prefix = isBlocked ? `“${fileName}” was not saved:` : `If “${fileName}” was not saved,`;
  const text = `${prefix} the page around this one blocks downloads. Open the link in its own tab.`;
  showNotification({ text, offer: "copy-link", warning: isBlocked });
}

/**
 * Download `blob` as a file.
 * @param {string} fileName
 * @param {Blob} blob
 */
export function saveFile(fileName, blob) {
  warnIfDownloadBlocked(fileName);
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Accumulate a download that Python streams over several messages, and save it after the last.
 * @param {import("./messages").Message} message
 */
export function collectDownloadChunks({ file, chunks, save }) {
  // Without a byte-order mark, Excel decodes non-ASCII characters incorrectly.
  if (file) pendingDownload = { name: file, parts: file.endsWith(".csv") ? ["\ufeff"] : [] };
  if (!pendingDownload) return;
  const { name, parts } = pendingDownload;
  if (chunks) parts.push(new Blob(chunks));
  if (save) {
    saveFile(name, new Blob(parts, { type: MIME_TYPES[name.split(".").pop() ?? ""] }));
    pendingDownload = null;
  }
}

/**
 * Copy `text` to the clipboard. If access is denied, show it in a dialog for manual copying.
 * @param {string} text
 */
export async function copyText(text, successMessage = "Copied.") {
  try {
    await navigator.clipboard.writeText(text);
    showNotification({ text: successMessage });
  } catch {
    const textArea = getById("copy-text", HTMLTextAreaElement);
    textArea.value = text;
    getById("copy-dialog", HTMLDialogElement).showModal();
    textArea.select();
  }
}

/**
 * Show the warning `text`, and return null in place of an event.
 * @param {string} text
 */
function rejectFiles(text) {
  showNotification({ text, warning: true });
  return null;
}

/**
 * Return the event that carries one file's bytes in base64, or null if the file is rejected.
 * @param {File} file
 * @param {number} maxBytes
 */
export async function buildOpenEvent(file, maxBytes) {
  if (file.size > maxBytes) {
    const limit = `${maxBytes / 1e6} MB`;
    return rejectFiles(`“${file.name}” was not opened: a file here is at most ${limit}.`);
  }
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(file));
  if (typeof reader.result !== "string") return rejectFiles(`“${file.name}” could not be read.`);
  return { name: `open:${file.name}`, value: reader.result.split(",")[1] ?? "" };
}

/**
 * Write data files to Python's file system and return the event that opens them, or null if they
 * are rejected. The event holds only a directory path, since queued events may be persisted.
 * @param {File[]} files
 * @param {import("./messages").PageManifest} pageManifest
 */
export async function buildUploadEvent(
  files,
  { max_file_bytes: maxBytes, max_file_count: maxCount },
) {
  const contents = [];
  let totalBytes = 0;
  const isSlow = files.length > MAX_SILENT_FILE_COUNT;
  if (isSlow) showNotification({ text: `Reading ${files.length.toLocaleString("en")} files…` });
  // Sizes are checked between reads, since each `file.size` blocks for about a millisecond.
  for (const file of files) {
    totalBytes += file.size;
    if (files.length > maxCount || totalBytes > maxBytes) {
      const limits = `${maxCount.toLocaleString("en")} files and ${maxBytes / 1e6} MB`;
      return rejectFiles(`Nothing was opened. The limits are ${limits} in all.`);
    }
    try {
      contents.push(await file.arrayBuffer());
    } catch {
      return rejectFiles(`Nothing was opened: “${file.name}” could not be read.`);
    }
  }
  if (isSlow) showNotification({ text: "" });
  const fileNames = files.map((file) => file.name);
  return { name: "files", value: await writeUploads(fileNames, contents) };
}

/**
 * Make the browser ask for confirmation before it unloads the page.
 * @param {Event} event
 */
const requestUnloadPrompt = (event) => event.preventDefault();

/**
 * Enable or disable the confirmation prompt on leaving the page. iOS never shows one.
 * @param {boolean} isEnabled
 */
export function setUnloadPrompt(isEnabled) {
  if (isEnabled) addEventListener("beforeunload", requestUnloadPrompt);
  else removeEventListener("beforeunload", requestUnloadPrompt);
}

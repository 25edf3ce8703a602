// Lists the data files in a dropped or chosen directory, each named by its relative path.

import { showNotification } from "./dom_patch.js";

/** Other files, such as videos, are never read. Python then selects among those that match. */
const DATA_FILE_PATTERN = /\.(csv|tsv|txt|xlsx|json|jsonl|ndjson)$/i;
const HIDDEN_PATH_PATTERN = /\/\./;

/** It stays out of the document, whose only file input is the one for files. */
const directoryInput = Object.assign(document.createElement("input"), {
  type: "file",
  webkitdirectory: true,
});

/**
 * Return whether the file at `path` within a directory should be read.
 * @param {string} path
 */
const isDataPath = (path) => DATA_FILE_PATTERN.test(path) && !HIDDEN_PATH_PATTERN.test(path);

/**
 * Return `files`, with a warning if there is none.
 * @param {File[]} files
 */
function warnIfEmpty(files) {
  const text = "Nothing was opened: that folder has no CSV, TSV, text, JSON or .xlsx file.";
  if (!files.length) showNotification({ text, warning: true });
  return files;
}

/**
 * Yield the data files in `directory` and its subdirectories.
 * @param {FileSystemDirectoryEntry} directory
 * @returns {AsyncGenerator<File>}
 */
async function* iterateDataFiles(directory) {
  const reader = directory.createReader();
  while (true) {
    /** @type {FileSystemEntry[]} Each call returns one batch, and an empty one at the end. */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const entry of entries) {
      const path = entry.fullPath.slice(1);
      if (entry.isDirectory && !HIDDEN_PATH_PATTERN.test(path)) {
        yield* iterateDataFiles(/** @type {FileSystemDirectoryEntry} */ (entry));
      } else if (entry.isFile && isDataPath(path)) {
        const fileEntry = /** @type {FileSystemFileEntry} */ (entry);
        const file = await new Promise((resolve, reject) => fileEntry.file(resolve, reject));
        yield new File([file], path);
      }
    }
  }
}

/**
 * Return the dropped files, with each directory replaced by its data files.
 * @param {DataTransfer} dataTransfer It is readable only until the first `await`.
 * @param {number} maxCount Listing stops as soon as this number of files is exceeded.
 */
export async function listDroppedFiles(dataTransfer, maxCount) {
  const items = [...dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = [];
  for (const { entry, file } of items) {
    if (!entry?.isDirectory) {
      if (file) files.push(file);
      continue;
    }
    const directory = /** @type {FileSystemDirectoryEntry} */ (entry);
    try {
      for await (const dataFile of iterateDataFiles(directory)) {
        if (files.push(dataFile) > maxCount) return files;
      }
    } catch {
      const text = `Nothing was opened: “${entry.name}” could not be read. Try “open a folder”.`;
      showNotification({ text, warning: true });
      return [];
    }
  }
  return warnIfEmpty(files);
}

/**
 * Show the directory picker, and resolve to the data files in the chosen directory.
 * @returns {Promise<File[]>} It stays pending if the user cancels.
 */
export function chooseDirectoryFiles() {
  return new Promise((resolve) => {
    directoryInput.value = "";
    directoryInput.onchange = () => {
      const files = [...(directoryInput.files ?? [])]
        .filter((file) => isDataPath(file.webkitRelativePath))
        .map((file) => new File([file], file.webkitRelativePath));
      resolve(warnIfEmpty(files));
    };
    directoryInput.click();
  });
}

// The event queue between the DOM and Python. Events are buffered until Python is ready, and are
// then sent in one batch per animation frame. Each reply is a `Message`, which is applied here.

import { manifest, prefetchAsset } from "./assets.js";
import { connectCharts, scheduleChartDraws } from "./charts.js";
import { root } from "./dom.js";
import { applyPatch, markResultsStale, showNotification } from "./dom_patch.js";
import { collectDownloadChunks, copyText, setUnloadPrompt } from "./files.js";
import { exportImage } from "./image_export.js";
import { isPageMounted } from "./page_loader.js";
import { importPythonModule, startPython } from "./pyodide_loader.js";
import { showFailure, showJobProgress, showLoading } from "./status.js";
import { freezeFields } from "./steps.js";
import { hasPendingUrlWrite, setUrlWriteListener } from "./url.js";

/** @import { Control } from "./dom.js" */
/** @import { BrowserEvent, Message } from "./messages" */
/** @import { PageSession } from "./session_store.js" */

/**
 * @typedef {object} SessionListener
 * @property {(options?: import("./url.js").UrlWriteOptions) => void} onStateChange
 * @property {(fields: string[], previousState: string) => void} onStep
 * @property {() => void} onIdle Python has finished, and all charts are drawn.
 */

const DRAG_DEBOUNCE_MS = 200;
const PREFETCH_DELAY_MS = 3000;
/** The lazy Python module that the handler of an `open` event needs to decode its file. */
const TEXT_CODECS_MODULE = "rwlab.ui.framework.text_codecs";

// Resumes a job in a new task. Unlike a timeout, a message is not throttled in a background tab.
const resumeChannel = new MessageChannel();
/** @type {Map<string, string>} For each page, the state that its results were rendered from. */
const renderedStates = new Map();
/** @type {Map<string, Promise<unknown>>} By Python module name. */
const moduleImports = new Map();
/** @type {Set<string>} */
const importedModules = new Set();

/** @type {PageSession} The session on screen. */
export let activeSession;
/** @type {Control | null} The control with an uncommitted edit: it is being typed in or dragged. */
export let pendingControl = null;

/** @type {SessionListener} */
let sessionListener;
/** @type {BrowserEvent[]} The unsent events that open `activeSession` in Python. */
let routeEvents = [];
/** @type {Promise<void> | undefined} */
let pythonStarted;
/** @type {PythonEntryPoints} */
let python;
let isProcessing = false;
/** Incremented by each call to Python and each navigation, which invalidates older callbacks. */
let latestRequestId = 0;
let flushFrameId = 0;
let continuationTimer = 0;
let playbackTimer = 0;

/** Return the manifest of the active page. */
const getPageManifest = () => manifest.pages[activeSession.page];

/** Return whether the active page is mounted and its Python module is imported. */
const isPageReady = () =>
  importedModules.has(getPageManifest().module) && isPageMounted(activeSession.page);

/** Return whether a queued event must wait for `TEXT_CODECS_MODULE`. */
const needsTextCodecs = () =>
  !importedModules.has(TEXT_CODECS_MODULE) &&
  activeSession.waiting.some(({ name }) => name.startsWith("open:"));

/** Return whether the pending control is a slider. */
const isDragging = () => pendingControl?.type === "range";

/** Return whether edits are queued until Python has loaded. */
export const hasBlockedEdits = () =>
  !isPageReady() && activeSession.waiting.some(({ name }) => !name.startsWith("toggle"));

/** Return whether events are about to be sent or are still being processed. */
export const isBusy = () =>
  isProcessing || flushFrameId > 0 || routeEvents.length > 0 || needsTextCodecs();

/**
 * Return whether the results on the page of `session` were rendered from its state.
 * @param {PageSession} session
 */
export const isStateRendered = ({ page, state }) => (renderedStates.get(page) ?? "") === state;

/**
 * Set the callbacks through which the router observes the active session.
 * @param {SessionListener} listener
 */
export function setSessionListener(listener) {
  sessionListener = listener;
  setUrlWriteListener(updateBusyAttribute);
}

/** Set `html[data-busy]` while events or a URL write are outstanding. */
function updateBusyAttribute() {
  root.toggleAttribute("data-busy", isBusy() || hasPendingUrlWrite());
}

/**
 * Queue `event`, and flush the queue immediately or on the next animation frame.
 * @param {BrowserEvent} event
 */
function enqueueEvent(event, isImmediate = false) {
  activeSession.waiting.push(event);
  if (isImmediate) flushEvents();
  else if (isPageReady()) flushFrameId ||= requestAnimationFrame(flushEvents);
  updateBusyAttribute();
}

/**
 * Queue a user's event for Python.
 * @param {BrowserEvent} event
 * @param {{ control?: Control | null, isImmediate?: boolean }} options `control` is its source.
 */
export function sendEvent(event, { control = null, isImmediate = false } = {}) {
  // Coalesce a control's live values: only the last within a frame matters.
  const previous = activeSession.waiting.at(-1);
  if (previous?.live && previous.name === event.name && previous.part === event.part) {
    activeSession.waiting.pop();
  }
  pendingControl = event.live ? control : null;
  enqueueEvent(event, isImmediate);
  if (hasBlockedEdits() && isPageMounted(activeSession.page)) markResultsStale();
}

/**
 * Keep patches from overwriting `control`, whose value is incomplete and cannot be sent yet.
 * @param {Control} control
 */
export function markControlPending(control) {
  pendingControl = control;
}

/** Send all queued events to Python, if the page is ready. */
function flushEvents() {
  cancelAnimationFrame(flushFrameId);
  flushFrameId = 0;
  if (!isPageReady()) return;
  if (needsTextCodecs()) {
    ensureImported(TEXT_CODECS_MODULE).then(flushEvents, showFailure);
    return;
  }
  const events = [...routeEvents.splice(0), ...activeSession.waiting.splice(0)];
  if (!events.length) return;
  // On startup in the default state, the prerendered charts already match Python's.
  const matchesPrerender = !renderedStates.size && events.length === 1 && !activeSession.state;
  processRequest(() => python.receiveEvents(JSON.stringify(events)), matchesPrerender);
  root.toggleAttribute("data-ready", true);
}

/**
 * Call Python, apply its reply and schedule any remaining work.
 * @param {() => string} callPython Returns a `Message` as JSON.
 * @param {boolean} [matchesPrerender] Whether redrawing the charts can be deferred.
 */
function processRequest(callPython, matchesPrerender = false) {
  const requestId = ++latestRequestId;
  clearTimeout(continuationTimer);
  isProcessing = true;
  /** @type {Message} */
  let message;
  try {
    message = JSON.parse(callPython());
  } catch (error) {
    return showFailure(error);
  }
  applyMessage(message, matchesPrerender);
  scheduleContinuation(message, requestId, matchesPrerender);
}

/**
 * Apply the DOM patch in `message`, and its effects on history, downloads and playback.
 * @param {Message} message
 * @param {boolean} matchesPrerender
 */
function applyMessage(message, matchesPrerender) {
  for (const step of message.steps ?? [])
    sessionListener.onStep(step.fields, step.previous_address);
  if (message.final_fields) freezeFields(activeSession, message.final_fields);
  applyPatch(message, { pendingControl, isDragging: isDragging(), matchesPrerender });
  collectDownloadChunks(message);
  if (message.image_export) exportImage(message.image_export);
  showJobProgress(message.progress);
  if (message.guard !== undefined) setUnloadPrompt(message.guard);
  if (message.copy) copyText(message.copy);
  if (message.timer !== undefined) setPlaybackTimer(message.timer);
  if (message.url_query !== undefined) {
    Object.assign(activeSession, { state: message.url_query, edited: true });
    sessionListener.onStateChange({ isTransient: Boolean(pendingControl || playbackTimer) });
  }
  renderedStates.set(activeSession.page, activeSession.state);
}

/**
 * Schedule a call to resume Python if `message` asks for one, and otherwise finish the request.
 * @param {Message} message
 * @param {number} requestId
 * @param {boolean} matchesPrerender
 */
function scheduleContinuation(message, requestId, matchesPrerender) {
  const resumeJob = () => {
    if (requestId === latestRequestId && !flushFrameId) processRequest(python.resumeTasks);
  };
  if (message.fetch) {
    showLoading("the simulator", manifest.archives[message.fetch]);
    ensureImported(message.fetch).then(resumeJob, showFailure);
  } else if (message.progress !== undefined) {
    resumeChannel.port1.onmessage = resumeJob;
    resumeChannel.port2.postMessage(null);
  } else if (message.resume !== undefined)
    continuationTimer = setTimeout(resumeJob, message.resume);
  else if (isDragging()) continuationTimer = setTimeout(finishRequest, DRAG_DEBOUNCE_MS);
  else if (matchesPrerender) continuationTimer = setTimeout(finishRequest);
  else finishRequest();
}

/** Draw all stale charts and then become idle, unless a newer request has started meanwhile. */
async function finishRequest() {
  const requestId = latestRequestId;
  await scheduleChartDraws();
  if (requestId !== latestRequestId) return;
  isProcessing = false;
  if (pendingControl && !playbackTimer) sessionListener.onStateChange();
  sessionListener.onIdle();
  updateBusyAttribute();
}

/**
 * Schedule the next playback tick.
 * @param {number | null} delayMs Null or 0 stops playback.
 */
function setPlaybackTimer(delayMs) {
  if (!delayMs) {
    clearTimeout(playbackTimer);
    playbackTimer = 0;
  } else {
    // A running timer is not reset, so that a drag does not stall playback.
    playbackTimer ||= setTimeout(() => {
      playbackTimer = 0;
      enqueueEvent({ name: "tick" });
    }, delayMs);
  }
}

/**
 * Import a Python module, at most once.
 * @param {string} moduleName
 */
function ensureImported(moduleName) {
  const moduleImport =
    moduleImports.get(moduleName) ??
    importPythonModule(moduleName, pythonStarted).then(() => importedModules.add(moduleName));
  moduleImports.set(moduleName, moduleImport);
  return moduleImport;
}

/** Flush the queue as soon as the active page is ready, showing loading progress until then. */
export function flushWhenReady() {
  if (isPageReady()) return flushEvents();
  const { module: moduleName, text: htmlAsset } = getPageManifest();
  if (pythonStarted && !importedModules.has(moduleName)) {
    ensureImported(moduleName).then(flushWhenReady, showFailure);
  }
  const requiredAssets = [
    ...(python ? [] : manifest.runtime),
    ...manifest.archives[moduleName],
    ...(htmlAsset ? [htmlAsset] : []),
  ];
  showLoading(python ? "the simulator" : "Python", requiredAssets);
}

/** Send the active session's remaining input now, so that its `state` is up to date. */
export function flushPendingInput() {
  if (!activeSession) return;
  // During a drag, Python reports the new state only after a pause.
  if (isDragging()) activeSession.waiting.push({ name: "rerun" });
  flushEvents();
}

/**
 * Return the event that opens `session` in Python.
 * @param {"route" | "link"} eventType
 * @param {PageSession} session
 * @returns {BrowserEvent}
 */
function buildRouteEvent(eventType, { id, page, state }) {
  return { name: `${eventType}:${page}`, value: state, id };
}

/**
 * Make `session` the active one, and cancel the previous session's work.
 * @param {PageSession} session
 * @param {PageSession} [replacedSession] The session that a link replaced, which Undo restores.
 */
export function activateSession(session, replacedSession) {
  latestRequestId++;
  clearTimeout(continuationTimer);
  setPlaybackTimer(null);
  activeSession = session;
  pendingControl = null;
  routeEvents = replacedSession
    ? [buildRouteEvent("route", replacedSession), buildRouteEvent("link", session)]
    : [buildRouteEvent("route", session)];
  root.removeAttribute("data-ready");
  flushWhenReady();
}

/**
 * Start Python, and connect the queue and the charts to it.
 * @param {Promise<void>} firstChartDrawn Python initializes only after this has resolved.
 */
export function connectPython(firstChartDrawn) {
  pythonStarted = startPython(firstChartDrawn).then((entryPoints) => {
    python = entryPoints;
    connectCharts((entryPoint, request) => {
      const reply = JSON.parse(python[entryPoint](JSON.stringify(request)));
      if (reply.notice) showNotification(reply.notice);
      return reply.answer;
    });
    flushWhenReady();
    // Prefetch, so that the other pages still open if the connection is lost.
    if (!manifest.offline && !navigator.connection?.saveData) {
      setTimeout(() => Object.keys(manifest.assets).forEach(prefetchAsset), PREFETCH_DELAY_MS);
    }
  });
  pythonStarted.catch(showFailure);
  flushWhenReady();
}

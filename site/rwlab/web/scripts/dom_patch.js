// Applies a DOM patch from Python (rwlab/ui/framework/dom_patch.py): HTML, attributes, control
// values, validation errors, notifications and chart invalidations.

import { drawCharts, invalidateChart, scheduleChartDraws } from "./charts.js";
import { findClosest, getById, getBySelector, isControl } from "./dom.js";
import { convertNumberInputs } from "./numbers.js";

/** @import { Control } from "./dom.js" */
/** @import { Message, Notification, FieldError, RejectedInput } from "./messages" */

const NOTIFICATION_TIMEOUT_MS = 8000;

/** @type {WeakMap<Element, string>} The HTML that was last assigned to each element. */
const assignedHtml = new WeakMap();
/** @type {WeakMap<Control, string>} The text that each control last sent to or got from Python. */
export const syncedValues = new WeakMap();
/** @type {RejectedInput[]} The typed text that Python has rejected on the current page. */
let rejections = [];
/** @type {FieldError | null} The error of the latest event. */
let latestError = null;
/** @type {(() => void)[]} Each removes one displayed error. */
const errorCleanups = [];
/** The error that was last shown as a notification. It is not repeated after being dismissed. */
let notifiedErrorMessage = "";
let notificationTimer = 0;

/**
 * Replace the content of `element` if it has changed, preserving the keyboard focus and keeping
 * the current table row in view.
 * @param {Element} element
 * @param {string} html
 */
function setHtml(element, html) {
  if (assignedHtml.get(element) === html) return;
  assignedHtml.set(element, html);
  const focusedElement = element.contains(document.activeElement) && document.activeElement;
  element.innerHTML = html;
  convertNumberInputs(element);
  const row = element.querySelector("tr[aria-current]");
  if (row instanceof HTMLElement) {
    const offset = row.offsetTop - element.scrollTop;
    if (offset < 0 || offset > element.clientHeight - 60) element.scrollTop = row.offsetTop - 100;
  }
  if (focusedElement && !focusedElement.isConnected) {
    const replacement =
      document.getElementById(focusedElement.id) ?? element.querySelector("input, button");
    if (replacement instanceof HTMLElement) replacement.focus({ preventScroll: true });
  }
}

/**
 * Reset `slider` to its default range, extended to the next power of ten if `value` is outside it.
 * @param {HTMLInputElement} slider
 * @param {number} value
 */
function fitSliderRange(slider, value) {
  if (!slider.dataset.defaultRange) return;
  const [defaultMin, defaultMax] = slider.dataset.defaultRange.split(" ").map(Number);
  const numberInput = getBySelector(
    slider.parentElement,
    "input:not([type=range])[max]",
    HTMLInputElement,
  );
  const powerOfTen = 10 ** Math.ceil(Math.log10(Math.abs(value)));
  const extendedMin = Math.max(value < 0 ? -powerOfTen : 0, Number(numberInput.min));
  const extendedMax = Math.min(powerOfTen, Number(numberInput.max));
  slider.min = String(value >= defaultMin ? defaultMin : extendedMin);
  slider.max = String(value <= defaultMax ? defaultMax : extendedMax);
}

/**
 * Set the value of one control.
 * @param {Control} control
 * @param {string | number | boolean} value
 * @param {boolean} isBeingEdited If true, the control keeps its text or slider position.
 */
function setControlValue(control, value, isBeingEdited) {
  const text = String(value);
  const input = control instanceof HTMLInputElement ? control : null;
  if (input?.type === "range") {
    setAttributes(input, { "aria-valuetext": text });
    if (!isBeingEdited && input.valueAsNumber !== Number(value)) {
      fitSliderRange(input, Number(value));
      input.value = text;
    }
  } else if (input?.type === "checkbox") input.checked = Boolean(value);
  else if (input?.type === "radio") input.checked = input.value === value;
  else if (!isBeingEdited && control.value !== text) {
    control.value = text;
    syncedValues.set(control, text);
  }
}

/**
 * Set the controls in `container` by name. An input whose text was rejected keeps that text.
 * @param {Message["values"]} values
 * @param {Control | null} editedControl The control in use, which is not overwritten.
 */
export function setControlValues(values, editedControl, container = getById("main")) {
  for (const control of container.querySelectorAll("input, select, textarea")) {
    if (!isControl(control) || !Object.hasOwn(values, control.name)) continue;
    const rejection = rejections.find(({ name }) => name === control.name);
    if (!rejection || control.type === "range") {
      setControlValue(control, values[control.name], control === editedControl);
    } else if (rejection.text) setControlValue(control, rejection.text, control === editedControl);
  }
}

/**
 * Set the attributes that have changed. A boolean value adds or removes its attribute.
 * @param {Element} element
 * @param {Record<string, string | boolean>} attributes
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "boolean") element.toggleAttribute(name, value);
    else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/**
 * Show the notification toast, or hide it if the text is empty. A warning does not time out.
 * @param {Notification} notification
 */
export function showNotification({ text, offer = "", warning = false }) {
  const toast = getById("notice");
  getById("notice-text").textContent = text;
  for (const button of toast.querySelectorAll("button")) {
    if (button.dataset.offer) button.hidden = button.dataset.offer !== offer;
  }
  toast.dataset.offer = offer;
  toast.classList.toggle("warning", warning);
  toast.toggleAttribute("data-shown", Boolean(text));
  clearTimeout(notificationTimer);
  if (text && !warning) {
    notificationTimer = setTimeout(() => showNotification({ text: "" }), NOTIFICATION_TIMEOUT_MS);
  }
}

/**
 * Replace the displayed errors. Each appears beside its control, or else as a notification.
 * @param {FieldError[]} errors
 */
function showFieldErrors(errors) {
  for (const cleanup of errorCleanups.splice(0)) cleanup();
  let fallbackMessage = "";
  for (const { name, message } of errors) {
    const control = document.getElementsByName(name)[0];
    const errorElement = control?.closest(".control")?.querySelector(".problem");
    if (errorElement) {
      errorElement.textContent = message;
      errorCleanups.push(() => errorElement.replaceChildren());
    } else fallbackMessage = message;
    if (errorElement || control?.matches("input, textarea")) {
      control.setAttribute("aria-invalid", "true");
      errorCleanups.push(() => control.removeAttribute("aria-invalid"));
    }
  }
  if (fallbackMessage === notifiedErrorMessage) return;
  if (fallbackMessage) showNotification({ text: fallbackMessage, warning: true });
  else if (getById("notice-text").textContent === notifiedErrorMessage) {
    showNotification({ text: "" });
  }
  notifiedErrorMessage = fallbackMessage;
}

/** Return the root element of the mounted page. */
const getPageElement = () => getBySelector(getById("main"), ".page");

/**
 * Hide content that was rendered for another session.
 * @param {"results" | "everything" | ""} scope An empty string hides nothing.
 */
export function setHiddenContent(scope) {
  if (scope) getPageElement().dataset.withheld = scope;
  else delete getPageElement().dataset.withheld;
}

/** Style the page's results as out of date. */
export function markResultsStale() {
  getPageElement().toggleAttribute("data-stale", true);
}

/**
 * Show why the results are out of date.
 * @param {string | null} message Null marks the results as current.
 */
function setStaleMessage(message) {
  const element = getById("stale");
  getPageElement().toggleAttribute("data-stale", Boolean(message));
  element.parentElement?.toggleAttribute("data-shown", Boolean(message));
  if (element.textContent !== (message ?? "")) element.textContent = message ?? "";
}

/**
 * Scroll to the element with `id`, and focus it.
 * @param {string} id
 */
export function revealElement(id) {
  const element = getById(id);
  element.scrollIntoView({ block: "start" });
  element.focus({ preventScroll: true });
}

/**
 * Apply the control values and the validation errors in `patch`.
 * @param {Message} patch
 * @param {Control | null} pendingControl
 */
function patchControls(patch, pendingControl) {
  const previousErrors = JSON.stringify([rejections, latestError]);
  rejections = patch.rejections ?? rejections;
  if (patch.problem !== undefined) latestError = patch.problem;
  if (patch.problem) notifiedErrorMessage = "";
  setControlValues(patch.values, pendingControl);
  // Unchanged errors are not rewritten, since a screen reader would announce them again.
  if (patch.problem || JSON.stringify([rejections, latestError]) !== previousErrors) {
    showFieldErrors(latestError ? [...rejections, latestError] : rejections);
  }
}

/**
 * Apply `patch` to the mounted page.
 * @param {Message} patch
 * @param {object} [options]
 * @param {Control | null} [options.pendingControl] The control in use, which is not overwritten.
 * @param {boolean} [options.isDragging] Draw visible charts at once, with partial updates.
 * @param {boolean} [options.matchesPrerender] The charts already look right, so do not draw them.
 */
export function applyPatch(patch, options = {}) {
  const { pendingControl = null, isDragging = false, matchesPrerender = false } = options;
  const focusedSection = findClosest(document.activeElement, "[data-replaced-by]", HTMLElement);
  for (const [id, html] of Object.entries(patch.html)) setHtml(getById(id, Element), html);
  for (const [id, attributes] of Object.entries(patch.attributes)) {
    setAttributes(getById(id, Element), attributes);
  }
  patchControls(patch, pendingControl);
  if (patch.notice) showNotification(patch.notice);
  else if (patch.notice === null && getById("notice").dataset.offer) showNotification({ text: "" });
  if (patch.stale !== undefined) setStaleMessage(patch.stale);
  const charts = Object.entries(patch.charts);
  if (patch.withhold) setHiddenContent("results");
  else if (charts.length || patch.stale === null) setHiddenContent("");
  else if (getPageElement().dataset.withheld) setHiddenContent("results");
  for (const [id, prerenderedFigures] of charts) invalidateChart(getById(id), prerenderedFigures);
  if (charts.length && isDragging) drawCharts({ isDragging });
  else if (charts.length && !matchesPrerender) scheduleChartDraws();
  // If the focused section was hidden, as by Undo, go to its designated fallback. The user would
  // otherwise be left at whatever content was below it.
  const targetId = patch.reveal || (focusedSection?.hidden && focusedSection.dataset.replacedBy);
  if (targetId) revealElement(targetId);
}

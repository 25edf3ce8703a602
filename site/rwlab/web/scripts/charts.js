// Chart scheduling: measures each chart, requests a figure diff from Python
// (rwlab/ui/framework/chart_store.py) and draws it. Until Python starts, a chart shows a figure
// that the build prerendered.

import { root, yieldToBrowser } from "./dom.js";
import { drawFigure, drawPartialUpdate, loadPlotly, renderImage } from "./plotly.js";

/** @import { PrerenderedFigure, FigureDiff } from "./messages" */

/**
 * @typedef {object} Chart
 * @property {PlotElement} element
 * @property {Figure} figure The latest figure.
 * @property {PrerenderedFigure[] | null} prerenderedFigures Null once Python supplies the figure.
 * @property {number[]} size Width and minimum height in pixels. Python may exceed the height.
 * @property {string} renderKey The display mode and size of `figure`, or "" if it is stale.
 * @property {boolean} [isInViewport]
 * @property {boolean} [needsFullRedraw] Whether its last draw was a partial update.
 */

// As a multiple of the minimum height. A taller sticky chart would cover the sliders on a phone.
const MAX_STICKY_HEIGHT_RATIO = 1.35;
const TIME_SLICE_MS = 15;

/** @type {Map<Element, Chart>} */
const charts = new Map();
/** @type {Set<Chart>} */
const drawQueue = new Set();
let drawQueueDrained = Promise.resolve();
/** @type {(entryPoint: "drawCharts" | "exportImage", request: object) => unknown} */
let callPython;
/** @type {(name: string, value: string) => void} */
let onChartClick;

/** Return the display mode for charts. Printing always uses the light, normal-size one. */
function getChartDisplayMode() {
  const isScreen = !root.hasAttribute("data-printing");
  return {
    dark: isScreen && root.hasAttribute("data-dark"),
    projector: isScreen && root.dataset.view === "projector",
  };
}

/**
 * Return the width and the minimum height of `element`, in pixels.
 * @param {Element} element
 */
const measureElement = (element) => [
  element.clientWidth,
  Math.round(Number.parseFloat(getComputedStyle(element).minHeight)),
];

/**
 * Return `figure` with `diff` applied. A null trace or a missing layout is unchanged.
 * @param {Figure} figure
 * @param {FigureDiff} diff
 * @returns {Figure}
 */
const applyFigureDiff = (figure, { data, layout }) => ({
  data: data.map((trace, index) => trace ?? figure.data[index]),
  layout: layout ?? figure.layout,
});

/**
 * Return the widest prerendered figure that fits `chart`, resized to fill it, with its CSS
 * variables resolved to the current colors.
 * @param {Chart} chart
 * @param {PrerenderedFigure[]} prerenderedFigures Each is a diff against the previous one.
 * @returns {Figure}
 */
function buildPlaceholderFigure({ figure, size: [width, height] }, prerenderedFigures) {
  const { projector } = getChartDisplayMode();
  const bestIndex = prerenderedFigures.findLastIndex(
    (candidate) => candidate.width <= width && (projector || !candidate.projector),
  );
  for (const { update } of prerenderedFigures.slice(0, Math.max(bestIndex, 0) + 1)) {
    figure = applyFigureDiff(figure, update);
  }
  const style = getComputedStyle(root);
  const { data, layout } = JSON.parse(JSON.stringify(figure), (_, value) =>
    value?.startsWith?.("var(") ? style.getPropertyValue(value.slice(4, -1)).trim() : value,
  );
  return { data, layout: { ...layout, width, height } };
}

/**
 * Report clicks on the points of a chart to `onChartClick`.
 * @param {PlotElement} element
 * @param {string} axis The axis that holds the trial number, or "map-point" to report both coordinates.
 */
function addChartClickListener(element, axis) {
  element.on("plotly_click", ({ points: [point] }) => {
    if (axis === "map-point") return onChartClick("map-point", `${point.x} ${point.y}`);
    const target = point.data.meta?.target;
    // A grouped bar has a category name as its hover text, and corresponds to no trial.
    if (target === null || point.hovertext) return;
    const position = point.customdata ?? (axis === "x" ? point.x : point.y);
    onChartClick(`pick:${target ?? ""}`, String(Math.max(Math.round(position), 1)));
  });
}

/**
 * Fit the chart's element to the height of its figure, and draw the entire figure.
 * @param {Chart} chart
 */
function redrawChart(chart) {
  const { element, figure } = chart;
  const isFirstDraw = !element.data;
  const height = Number(figure.layout.height);
  const minHeight = chart.size[1];
  element.style.height = height > minHeight ? `${height}px` : "";
  element.parentElement?.toggleAttribute("data-tall", height > MAX_STICKY_HEIGHT_RATIO * minHeight);
  drawFigure(element, figure);
  chart.needsFullRedraw = false;
  if (isFirstDraw && element.dataset.pick) addChartClickListener(element, element.dataset.pick);
}

/**
 * Update the `size` and `renderKey` of `chart`, and return whether it must be drawn.
 * @param {Chart} chart
 * @param {boolean} isDragging
 */
function refreshRenderKey(chart, isDragging) {
  if (isDragging && !chart.isInViewport) return false;
  // Measuring forces a layout, and a drag does not change a chart's size.
  if (!isDragging || !chart.size[0]) chart.size = measureElement(chart.element);
  if (!chart.size[0]) return false;
  const previousKey = chart.renderKey;
  chart.renderKey = JSON.stringify([getChartDisplayMode(), chart.size]);
  return chart.renderKey !== previousKey || (chart.needsFullRedraw && !isDragging);
}

/**
 * Draw the stale charts among `candidates` synchronously. During a drag, charts outside the
 * viewport are deferred until it ends, and the others get partial updates where possible.
 */
export function drawCharts({ isDragging = false, candidates = [...charts.values()] } = {}) {
  if (isDragging) drawQueue.clear();
  if (!window.Plotly) return;
  const staleCharts = candidates.filter((chart) => refreshRenderKey(chart, isDragging));
  const pythonCharts = staleCharts.filter((chart) => !chart.prerenderedFigures);
  const sizes = Object.fromEntries(pythonCharts.map(({ element, size }) => [element.id, size]));
  const diffs = /** @type {Record<string, FigureDiff> | undefined} */ (
    pythonCharts.length
      ? callPython("drawCharts", { display_mode: getChartDisplayMode(), sizes })
      : {}
  );
  for (const chart of staleCharts) {
    const diff = diffs?.[chart.element.id];
    if (chart.prerenderedFigures) {
      chart.figure = buildPlaceholderFigure(chart, chart.prerenderedFigures);
    } else if (diff) chart.figure = applyFigureDiff(chart.figure, diff);
    else if (isDragging || !chart.needsFullRedraw) continue;
    if (isDragging && diff?.shortcut) {
      drawPartialUpdate(chart.element, chart.figure, diff.shortcut);
      chart.needsFullRedraw = true;
    } else redrawChart(chart);
  }
}

/** Draw the queued charts, yielding to the browser after each time slice. */
async function drainDrawQueue() {
  let sliceStart = performance.now();
  for (const chart of drawQueue) {
    drawQueue.delete(chart);
    try {
      drawCharts({ candidates: [chart] });
    } catch (error) {
      reportError(error); // One failure must not block the remaining charts.
    }
    if (drawQueue.size && performance.now() > sliceStart + TIME_SLICE_MS) {
      await yieldToBrowser();
      sliceStart = performance.now();
    }
  }
}

/**
 * Draw all stale charts in time slices, so that the page stays responsive. Charts in the viewport
 * come first. The promise resolves when the queue is empty.
 */
export function scheduleChartDraws() {
  const allCharts = [...charts.values()];
  const wasIdle = !drawQueue.size;
  const visibleCharts = allCharts.filter((chart) => chart.isInViewport);
  for (const chart of [...visibleCharts, ...allCharts]) drawQueue.add(chart);
  if (wasIdle) drawQueueDrained = drainDrawQueue();
  return drawQueueDrained;
}

const resizeObserver = new ResizeObserver((entries) => {
  const hasResized = entries.some(
    ({ target }) => `${measureElement(target)}` !== `${charts.get(target)?.size}`,
  );
  if (hasResized) requestAnimationFrame(scheduleChartDraws);
});

const viewportObserver = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const chart = charts.get(target);
    if (chart) chart.isInViewport = isIntersecting;
  }
  if ([...charts.values()].some((chart) => chart.isInViewport && !chart.renderKey)) {
    scheduleChartDraws();
  }
});

/**
 * Mark the chart in `element` as stale, registering it on the first call.
 * @param {HTMLElement} element
 * @param {PrerenderedFigure[] | null} prerenderedFigures Null to request the figure from Python.
 */
export function invalidateChart(element, prerenderedFigures) {
  if (!charts.has(element)) {
    resizeObserver.observe(element);
    viewportObserver.observe(element);
  }
  const chart = charts.get(element) ?? {
    element: /** @type {PlotElement} */ (element),
    figure: { data: [], layout: {} },
    size: [0, 0],
  };
  charts.set(element, Object.assign(chart, { prerenderedFigures, renderKey: "" }));
}

/**
 * Set the function through which charts request figures from Python.
 * @param {typeof callPython} callback
 */
export function connectCharts(callback) {
  callPython = callback;
}

/**
 * Load Plotly and draw the first charts. The promise resolves after the browser can paint them.
 * @param {typeof onChartClick} clickListener
 */
export async function initializeCharts(clickListener) {
  onChartClick = clickListener;
  await loadPlotly();
  // The other charts are deferred until they enter the viewport or Python has started.
  const candidates = [...charts.values()].filter((chart, index) => !index || chart.isInViewport);
  drawCharts({ candidates });
  await yieldToBrowser();
}

/**
 * Render a chart as a standalone image, or return undefined if Python has not drawn it yet.
 * @param {HTMLElement} element
 * @param {string} title
 * @param {string} format "png" or "svg".
 * @returns {Promise<Blob> | undefined}
 */
export function renderChartImage(element, title, format) {
  if (!window.Plotly || charts.get(element)?.prerenderedFigures !== null) return;
  const request = { display_mode: getChartDisplayMode(), chart: element.id, title };
  const figure = /** @type {Figure | undefined} */ (callPython("exportImage", request));
  return figure && renderImage(figure, format);
}

"""At 360 × 640, each control of the lesson and dopamine pages is visible with its results."""

LESSON_RESULTS = ["#learning-curve .nsewdrag", "#prediction-errors", ".tiles"]
HEATMAP = "#td-heatmap"
# For each URL: the selector of some controls, and the results that each of them changes.
RESULTS_BY_URL = {
    "#/lesson?visits=30:9:1.5&pinned=0.5:5&v=2": {
        ".opening :is(button, input)": ["#step", ".terms"],
        ".chart-layout :is(button, input)[name]": LESSON_RESULTS,
        "[name=alpha], [name=initial]": [".memory svg"],
        "[name=noise], [name=true_value]": [".outcome-distribution svg"],
        "[name=best]": ["#trade-off"],
    },
    "#/dopamine?procedure=second-order&v=2": {
        ".chart-layout :is(.panel, .scrubber) [name]": [HEATMAP],
        ".scrubber [name]": ["#td-trial .nsewdrag"],
        "[name=reseed]": ["#td-unpredicted .nsewdrag[data-subplot=x2y2]"],
    },
}
FIND_SEPARATED_CONTROLS = """([controlSelector, resultSelectors]) => {
  const isUncovered = (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const owner = element.closest(".plot") ?? element;
    return [top + 3, top + height - 3].every((y) =>
      owner.contains(document.elementFromPoint(left + width / 2, y)));
  };
  const results = resultSelectors.map((selector) => document.querySelector(selector));
  const isVisibleWithResults = (control) => {
    const controlTop = control.getBoundingClientRect().top + scrollY;
    for (let offset = 0; offset < innerHeight; offset += 8) {
      scrollTo(0, controlTop - offset);
      if ([control, ...results].every(isUncovered)) return true;
    }
    return false;
  };
  const controls = [...document.querySelectorAll(controlSelector)].filter((control) =>
    control.checkVisibility({ visibilityProperty: true }));
  const separated = controls.filter((control) => !isVisibleWithResults(control));
  return [controls.length, separated.map((control) => `${control.type} ${control.name}`)];
}"""


def test_each_control_is_visible_with_its_results(new_tab):
    tab = new_tab(width=360, height=640, has_touch=True, is_mobile=True)
    for url, results_by_control in RESULTS_BY_URL.items():
        tab.open_url(url)
        for selectors in results_by_control.items():
            control_count, separated = tab.page.evaluate(FIND_SEPARATED_CONTROLS, list(selectors))
            assert control_count and separated == [], selectors

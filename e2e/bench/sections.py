"""The benchmark's sections.

Each yields rows of (label, measured, baseline, baseline_name, max_ratio). `baseline` is None for a
plain measurement, and `max_ratio` is None for a row with no target.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import rwcore
from e2e.bench import (
    choice,
    composed_models,
    fitting,
    reading,
    reference_loops,
    scaling,
    sweeps,
    verdicts,
)
from e2e.bench.timing import measure_best_ms
from e2e.hosting import read_response_body
from e2e.tab import PlaywrightTab
from rwlab.ui.framework.url_state import compress_text

INSTRUMENTATION_SCRIPT = (Path(__file__).parent / "instrumentation.js").read_text("utf-8")
RECORD_START_TIMES_SCRIPT = """new MutationObserver(() => {
  if (document.querySelector(".plot .trace, .plot .hm")) window.chartAt ??= performance.now();
  if (document.documentElement?.hasAttribute("data-ready")) window.readyAt ??= performance.now();
}).observe(document, { subtree: true, childList: true, attributeFilter: ["data-ready"] })"""
THROTTLED_NETWORK = {
    "offline": False,
    "latency": 20,
    "downloadThroughput": 2.5e6,
    "uploadThroughput": 1e6,
}
RATES = [0.11, 0.23, 0.37, 0.41, 0.53, 0.67, 0.79, 0.83, 0.47, 0.29]
INTEGER_SLIDER_VALUES = {
    "pick": [round(100 * rate) for rate in RATES],
    "reward_time": [round(15 + 20 * rate) for rate in RATES],
}


def _measure_python_ms(*arguments, stdin=""):
    """Return the shortest time of three runs of the Python interpreter with `arguments`."""
    return measure_best_ms(
        3,
        lambda: subprocess.run(
            [sys.executable, *arguments],
            input=stdin.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        ),
    )


class Benchmark:
    """The sections of the benchmark, as one `measure_<section>` generator each."""

    def __init__(self, launch, site, baseline_url, seed):
        self.launch, self.site, self.baseline_url, self.seed = launch, site, baseline_url, seed
        self.base_urls = {"hosted": site.hosted, "offline": site.offline}

    @contextmanager
    def _open_tab(self, base_url, is_throttled=False):
        """Yield an instrumented tab in a new browser, tall enough to show every chart at once."""
        with self.launch() as browser:
            tab = PlaywrightTab(
                browser.new_page(viewport={"width": 1280, "height": 1800}), base_url
            )
            tab.devtools = tab.page.context.new_cdp_session(tab.page)
            tab.page.add_init_script(INSTRUMENTATION_SCRIPT)
            if is_throttled:
                tab.devtools.send("Network.enable")
                tab.devtools.send("Network.emulateNetworkConditions", THROTTLED_NETWORK)
                tab.devtools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
            yield tab

    def _measure_cold_start(self, base_url, url_fragment="", is_throttled=False):
        """Load a URL in a new browser, and return (ready_ms, first_chart_ms, fetched_paths)."""
        with self._open_tab(base_url, is_throttled) as tab:
            tab.page.add_init_script(RECORD_START_TIMES_SCRIPT)
            tab.page.wait_for_timeout(1000)  # Excludes the browser's start-up from the time.
            tab.page.goto(base_url + url_fragment)
            tab.page.wait_for_function("window.readyAt", polling=250, timeout=180_000)
            fetched_paths = [
                url.removeprefix(base_url).partition("#")[0] or "index.html"
                for url in tab.requests
                if url.startswith(base_url)
            ]
            return *tab.page.evaluate("[readyAt, window.chartAt]"), fetched_paths

    def measure_start(self):
        """Measure cold starts, with and without throttling, and download sizes."""
        for is_throttled, run_count in ((False, 9), (True, 3)):
            start_urls = {
                "stock": (self.baseline_url, ""),
                "lesson, hosted": (self.site.hosted, ""),
            }
            start_urls |= {
                "lesson, offline": (self.site.offline, ""),
                "lab, hosted": (self.site.hosted, "#/lab"),
            }
            timings = [
                {
                    name: self._measure_cold_start(*url_parts, is_throttled)
                    for name, url_parts in start_urls.items()
                }
                for _ in range(run_count)
            ]
            median_ms = {
                name: statistics.median(run[name][0] for run in timings) for name in start_urls
            }
            suffix = ", 20 Mbit/s and CPU ÷ 4" if is_throttled else ""
            for name in list(start_urls)[1:]:
                max_ratio = 1 / 2.8 if name.startswith("lesson") and not is_throttled else None
                yield (
                    f"Cold start: {name}{suffix}",
                    median_ms[name],
                    median_ms["stock"],
                    "stock page",
                    max_ratio,
                )
            first_chart_ms = statistics.median(run["lesson, hosted"][1] for run in timings)
            yield (
                f"First chart, hosted{suffix}",
                first_chart_ms,
                median_ms["stock"],
                "stock page",
                None,
            )
        sizes_kb = {
            name: len(read_response_body(self.site.directory / name)) / 1e3
            for name in timings[0]["lesson, hosted"][2]
        }
        first_chart_kb = sum(
            size for name, size in sizes_kb.items() if name == "index.html" or "plotly" in name
        )
        yield "kB gzipped until ready", sum(sizes_kb.values()), 6000, "budget", 1
        yield "kB gzipped for the first chart", first_chart_kb, 700, "budget", 1
        yield (
            "kB of offline file",
            (self.site.directory / "rwlab-offline.html").stat().st_size / 1e3,
            12_000,
            "budget",
            1,
        )

    def measure_sliders(self):
        """Measure a slider frame on each page, against `Plotly.react` of the same figures."""
        long_design = compress_text("Blocking | 100A+ | 100AB+ | #B\nControl | 100C+ | 100AB+ | #B")
        effect_url = "#/phenomena?guess=skip&v=1&effect="
        lesson_url = f"#/lesson?seed={self.seed}&v=1&visits="
        inhibition_url = f"{effect_url}latent-inhibition&model=pearce-kaye-hall"
        patterning_url = f"{effect_url}negative-patterning&model=pearce-configural"
        cases = [
            ("lesson, 20 visits", f"{lesson_url}20:9:1.5", "alpha", 0.8),
            ("lesson, 200 visits", f"{lesson_url}200:9:1.5", "alpha", 0.8),
            ("lesson, 10,000 visits", f"{lesson_url}10000:9:1.5", "alpha", None),
            ("lab, blocking", "#/lab", "set:alpha", 0.8),
            ("lab, blocking × 10 trials", f"#/lab?design={long_design}&v=1", "set:alpha", None),
            ("lab, with its probes", "#/lab?tool=measures&v=2", "set:alpha", 0.8),
            ("lab, with a trial pictured", "#/lab?tool=trials&pick=12&v=2", "set:alpha", 0.8),
            ("effect: latent inhibition", inhibition_url, "set:alpha", 0.8),
            ("effect: negative patterning", patterning_url, "set:beta", None),
            ("effect: renewal, Kalman", f"{effect_url}renewal&model=kalman", "set:noise", None),
            ("dopamine, 120 trials", "#/dopamine", "alpha", 0.6),
            ("dopamine, scrubbing", "#/dopamine", "pick", 0.6),
            ("dopamine, reward time", "#/dopamine", "reward_time", 0.6),
            ("dopamine, 1,200 trials", "#/dopamine?trials=1200&v=1", "alpha", None),
        ]
        for build, base_url in self.base_urls.items():
            with self._open_tab(base_url) as tab:
                medians_ms = []
                for name, url_fragment, slider, max_ratio in cases:
                    drag_arguments = [f"slider-{slider}", INTEGER_SLIDER_VALUES.get(slider, RATES)]
                    medians_ms.append(
                        tab.open_url(url_fragment).page.evaluate(
                            "args => instrumentation.measureDrag(args)", drag_arguments
                        )
                    )
                    yield f"Slider, {build}: {name}", *medians_ms[-1], "Plotly.react", max_ratio
                yield (
                    f"Slider, {build}: 10,000 visits",
                    medians_ms[2][0],
                    medians_ms[1][0],
                    "200 visits",
                    2,
                )

    def measure_engine(self):
        """Measure the engine under Pyodide.

        It runs in the baseline page, as the reference loops need numpy.random. The interpreter is
        the same as the app's.
        """
        package_directory = Path(rwcore.__file__).parent
        files = {
            path.relative_to(package_directory.parent).as_posix(): path.read_text("utf-8")
            for path in package_directory.rglob("*.py")
        }
        files["loops.py"] = Path(reference_loops.__file__).read_text("utf-8")
        with self._open_tab(self.baseline_url) as tab:
            rows_json = tab.open_url().run_python(f"""
import json, pathlib
for name, text in {files!r}.items():
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)
import importlib; importlib.invalidate_caches()
import loops
json.dumps(list(loops.measure_engine({self.seed})))""")
        for label, *columns in json.loads(rows_json):
            yield f"Browser: {label}", *columns

    def measure_long_jobs(self):
        """Measure large simulations' total time and longest block of the main thread."""
        job_xl_trial_types = reference_loops.sample_trial_types(self.seed, 200, 200, 10)
        novel_trials = "/".join(f"S^{cue_index}-" for cue_index in range(500))
        hybrid_settings = "@model=le-pelley-hybrid; orders=1500"
        designs = {
            "job M": reference_loops.format_design(reference_loops.JOB_M_TRIAL_TYPES, 1000),
            "job XL": reference_loops.format_design(job_xl_trial_types, 100),
            "job XL × 10 orders": reference_loops.format_design(job_xl_trial_types, 1000),
            "500 cues, 1,500 orders, hybrid": f"{hybrid_settings}\nG | rand/20A+/{novel_trials}",
            "100,000 trials": "G | rand/50000AB+/50000A-",
        }
        for build, base_url in self.base_urls.items():
            with self._open_tab(base_url) as tab:
                tab.open_url("#/lab").click_checkbox("Text", "radio")
                edits = [(name, "#design-text", text) for name, text in designs.items()]
                for name, control, value in (
                    *edits,
                    ("20,000 TD trials", "[role=spinbutton][name=trials]", 20_000),
                ):
                    if value == 20_000:
                        tab.navigate_to("Dopamine")
                    total_ms, longest_block_ms = tab.page.evaluate(
                        "args => instrumentation.measureEdit(args)", [control, value]
                    )
                    yield f"Edit to charts, {build}: {name}", total_ms, None, "", None
                    yield f"Longest hold, {build}: {name}", longest_block_ms, 100, "budget", 1

    def measure_sweeps(self):
        """Measure parameter sweeps in the lab and in the library."""
        with self._open_tab(self.site.hosted) as tab:
            yield from sweeps.measure_page(tab, RATES)
        yield from sweeps.measure_library()

    def measure_choice(self):
        """Measure the choice page's first renders, taps and sliders."""
        start_times_ms, render_timings = [], []
        for _ in range(3):
            start_times_ms.append(self._measure_cold_start(self.site.hosted)[0])
            with self._open_tab(self.site.hosted) as tab:
                render_timings.append(choice.measure_first_renders(tab, self.seed))
        for step, label, max_ratio in (
            ("trust", "The default recovery", 1),
            ("model", "The player's fit", None),
            ("agent", "The agent and its maps", None),
        ):
            total_ms, longest_block_ms = map(
                statistics.median, zip(*(timings[step] for timings in render_timings), strict=True)
            )
            yield (
                label,
                total_ms,
                statistics.median(start_times_ms),
                "the lesson's start",
                max_ratio,
            )
            yield f"Longest hold: {label.lower()}", longest_block_ms, 100, "budget", 1
        with self._open_tab(self.site.hosted) as tab:
            yield from choice.measure_page(tab, self.seed, RATES)

    def measure_recovery(self):
        """Measure parameter recovery's CPU time and model recovery's accuracy."""
        yield from choice.measure_recovery(self.seed)
        yield from choice.measure_confusion(self.seed)

    def measure_fitting(self):
        """Measure model fitting in the library and in the page."""
        with self._open_tab(self.site.hosted) as tab:
            yield from fitting.measure_fits(tab, self.seed)

    def measure_composed_models(self):
        """Measure the fits of composed models natively, in CPU time."""
        return composed_models.measure_composed_models(self.seed)

    def measure_library(self):
        """Measure the engine natively, against the reference loops."""
        for name, trial_types in (
            ("job M", reference_loops.JOB_M_TRIAL_TYPES),
            ("mixed widths", reference_loops.sample_mixed_trial_types(self.seed)),
        ):
            times_ms = reference_loops.compare_with_loop(
                trial_types,
                1000,
                reference_loops.run_python_loop,
                run_simulation=reference_loops.run_library_simulation,
            )
            yield f"Library: simulate, {name}", *times_ms, "Python loop", 1 / 18
        for label, *columns, _ in reference_loops.measure_engine(self.seed):
            if not label.startswith("Job M,"):
                yield f"Library: {label}", *columns, None

    def measure_command(self):
        """Measure the `rwlab` subcommands, including interpreter start-up."""
        numpy_import_ms = _measure_python_ms("-c", "import numpy")
        for name, trial_types, sequence_count in (
            ("job M", reference_loops.JOB_M_TRIAL_TYPES, 1000),
            ("job M × 10 orders", reference_loops.JOB_M_TRIAL_TYPES, 10_000),
            (
                "job XL (400,000 rows)",
                reference_loops.sample_trial_types(self.seed, 200, 200, 10),
                100,
            ),
            (
                "job XL × 10 trials",
                reference_loops.sample_trial_types(self.seed, 200, 200, 100),
                100,
            ),
        ):
            text = reference_loops.format_design(trial_types, sequence_count)
            yield (
                f"rwlab run: {name}",
                _measure_python_ms("-m", "rwlab", "run", "-", stdin=text),
                numpy_import_ms,
                "import numpy",
                None,
            )
        yield "rwlab phenomena", _measure_python_ms("-m", "rwlab", "phenomena"), None, "", None
        with tempfile.TemporaryDirectory() as output_directory:
            yield (
                "rwlab build, unchanged",
                _measure_python_ms("-m", "rwlab", "build", "--out", output_directory),
                numpy_import_ms,
                "import numpy",
                None,
            )

    def measure_verdicts(self):
        """Count incorrect verdicts on random designs."""
        return verdicts.count_verdict_errors(self.seed)

    def measure_reading(self):
        """Count misreadings of simulated studies."""
        return reading.count_reading_errors(self.seed)

    def measure_scaling(self):
        """Measure every feature at ten times its base size."""
        with (
            self._open_tab(self.site.hosted) as hosted,
            self._open_tab(self.site.offline) as offline,
            tempfile.TemporaryDirectory() as directory,
        ):
            interfaces = {
                "library": scaling.measure_library,
                "command": scaling.measure_command,
                "hosted": scaling.create_page_timer(hosted.open_url()),
                "offline": scaling.create_page_timer(offline.open_url()),
            }
            yield from scaling.measure_scaling(interfaces, self.seed, Path(directory))

    def measure_memory(self):
        """Measure the JavaScript heap plus WebAssembly memory in kB, at the end against halfway."""
        with self._open_tab(self.site.hosted) as tab:

            def measure_memory_kb():
                tab.wait_until_idle().devtools.send("HeapProfiler.collectGarbage")
                wasm_bytes = tab.page.evaluate(
                    "async () => (await rwlabPyodide)._module.HEAP8.length"
                )
                return (tab.devtools.send("Runtime.getHeapUsage")["usedSize"] + wasm_bytes) / 1e3

            def drag_slider():
                tab.page.evaluate("""async () => {
                  const slider = document.getElementById("slider-alpha");
                  for (let move = 0; move < 1000; move++) {
                    const value = (move % 97) / 100;
                    await instrumentation.measureFrame(() =>
                      instrumentation.moveSlider(slider, value));
                  }
                }""")
                return measure_memory_kb()

            def cycle_pages():
                for link_name in ("Lab", "Phenomena", "Dopamine", "Lesson") * 25:
                    tab.navigate_to(link_name)
                return measure_memory_kb()

            tab.open_url("#/lesson?visits=50:9:1.5&v=1")
            for label, run_half in (
                ("2,000 slider moves", drag_slider),
                ("200 page changes", cycle_pages),
            ):
                halfway_kb, final_kb = run_half(), run_half()
                yield f"kB of memory after {label}", final_kb, halfway_kb, "half way", 1.02

"""Helpers that several browser test modules use."""

import csv
import io

from rwlab.build.dependencies import fetch_dependencies


def parse_csv(content):
    """Parse the bytes of a downloaded CSV file into a list of dicts."""
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def find_textbox(tab, name):
    """Return the locator of the text box whose accessible name is `name`."""
    return tab.page.get_by_role("textbox", name=name)


def expand_all_details(tab):
    """Open every `<details>` element, and return `tab` once it is idle."""
    tab.page.locator("details").evaluate_all("nodes => nodes.forEach(node => { node.open = true })")
    return tab.wait_until_idle()


def inject_axe(tab):
    """Load the axe-core accessibility checker into the current page."""
    script_path = fetch_dependencies() / "node_modules/axe-core/axe.min.js"
    tab.page.evaluate(script_path.read_text("utf-8"))


def find_axe_violations(tab):
    """Return (rule_id, html, summary) for each violated rule. Call `inject_axe` first."""
    # A chart's data table has hundreds of identical rows, whose contrast is slow to compute.
    context = {"exclude": ["figure tbody tr:nth-child(n + 3)"]}
    script = (
        "context => axe.run(context, { resultTypes: ['violations'] }).then(all => all.violations)"
    )
    violations = tab.page.evaluate(script, context)
    return [
        (rule["id"], rule["nodes"][0]["html"][:150], rule["nodes"][0]["failureSummary"])
        for rule in violations
    ]

"""Helpers that operate the fit page through an `AppDriver`."""

import csv
import html
import io
import re


def download_estimates(page):
    return list(csv.DictReader(io.StringIO(page.send_event("csv").downloaded_text)))


def is_hidden(page, element_id):
    return page.attributes[element_id]["hidden"]


def click_button(page, element_id, text):
    """Click the button labeled `text` inside the element `element_id`."""
    name, value = re.search(
        rf'name="([^"]*)" value="([^"]*)"[^>]*>{text}', page.html[element_id]
    ).groups()
    return page.send_event(name, html.unescape(value))

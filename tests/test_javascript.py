"""Static tests of the scripts: generated declarations, button handlers and npm lock files."""

import json
import re
from typing import Literal, NamedTuple, NotRequired, TypedDict

import pytest

from rwlab.build.dependencies import WEB_DIRECTORY
from rwlab.build.page_registry import PAGES
from rwlab.ui.framework.app import App
from rwlab.ui.framework.protocol import Message
from tests import javascript


def test_message_declarations_match_python_types():
    assert (
        javascript.DECLARATIONS_PATH.read_text("utf-8")
        == javascript.generate_message_declarations()
    )


def test_generate_interfaces_converts_nested_types():
    class Inner(NamedTuple):
        size: int | float
        kind: Literal["a", "b"] = "a"

    class Outer(TypedDict):
        rows: dict[str, list[bool]]
        inner: NotRequired[Inner | None]

    assert " ".join(javascript.generate_interfaces(Outer).split()) == (
        "export interface Outer { rows: Record<string, Array<boolean>>; inner?: Inner | null; } "
        'export interface Inner { size: number; kind?: "a" | "b"; }'
    )


@pytest.mark.parametrize("page", PAGES)
def test_page_messages_have_only_declared_keys(page):
    app = App()
    for event_name in (f"route:{page}", "csv", "play", "tick", "undo", "cancel"):
        messages = [json.loads(app.receive_events(json.dumps([{"name": event_name}])))]
        while "resume" in messages[-1]:
            messages.append(json.loads(app.resume_tasks()))
        for message in messages:
            assert Message.__required_keys__ <= message.keys() <= Message.__annotations__.keys()


def find_in_sources(pattern, glob_pattern):
    """Return the matches of `pattern` in the `rwlab` files that match `glob_pattern`."""
    return {
        match
        for path in WEB_DIRECTORY.parent.glob(glob_pattern)
        for match in re.findall(pattern, path.read_text("utf-8"))
    }


def test_button_actions_match_handlers():
    actions = find_in_sources(r'data-action="([\w-]+)"', "web/templates/*.html")
    actions |= find_in_sources(r'data[-_]action="([\w-]+)"', "ui/**/*.py")
    handler_tables = find_in_sources(
        r"(?s)const (?:BUTTON|SHARE)_HANDLERS = \{(.*?)\n\};", "web/scripts/*.js"
    )
    assert actions
    assert actions == set(re.findall(r'(?m)^  "?([\w-]+)"?:', "".join(handler_tables)))


@pytest.mark.parametrize(
    "directory", [javascript.SITE_DIRECTORY, WEB_DIRECTORY / "toolchain"], ids=["checks", "assets"]
)
def test_lock_file_pins_hashes_without_registry_urls(directory):
    packages = json.loads((directory / "package-lock.json").read_bytes())["packages"]
    del packages[""]
    assert all(
        "integrity" in package and "resolved" not in package for package in packages.values()
    )

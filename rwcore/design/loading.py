"""Loading designs from text, a file path or an existing `Design`."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from rwcore.design.multi_model import read_designs, rebind_design
from rwcore.design.parser.tokenizer import MAX_BYTES, decode_design_bytes
from rwcore.design.schema import Design
from rwcore.models import MODELS
from rwcore.models.base import Model
from rwcore.models.registry import ModelRegistry
from rwcore.models.selection import to_model_list

DesignSource: TypeAlias = str | os.PathLike[str] | Design
ModelSelection: TypeAlias = str | Model | Sequence[str | Model] | None


def _is_file_path(text: str) -> bool:
    """Return whether `text` is a path. Design text never is, as it contains a `|` or a tab."""
    if re.search(r"[|\t\n]", text):
        return False
    # Unlike Path.is_file, os.path.isfile accepts a string of any length.
    return text.lower().endswith((".rw", ".txt")) or os.path.isfile(text)  # noqa: PTH113


def load_design_text(source: str | os.PathLike[str]) -> str:
    """Return the contents of the file `source`, or `source` itself if it is design text."""
    if isinstance(source, str) and not _is_file_path(source):
        return source
    with Path(source).expanduser().open("rb") as file:
        return decode_design_bytes(file.read(MAX_BYTES + 1))


def load_designs(
    source: DesignSource,
    model: ModelSelection = None,
    params: Mapping[str, object] | None = None,
    registry: ModelRegistry = MODELS,
) -> tuple[Design, ...]:
    """Return a design for each model in `model`, or else for each that `source` names."""
    models = to_model_list(model) or None
    if not isinstance(source, Design):
        return read_designs(load_design_text(source), models, params=params, registry=registry)
    if not models and not params:
        return (source,)
    return rebind_design(source, models or [source.model], params or {}, registry)

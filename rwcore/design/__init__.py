"""Experimental designs: the schema, and the parser, diagnostics and editing of .rw text."""

from rwcore.design.binding import bind_model, read_design
from rwcore.design.calmr import UnnamedOutcomeError, from_calmr
from rwcore.design.errors import (
    CalmrNotationError,
    DesignError,
    Diagnostic,
    SourceLocation,
    SuggestedFix,
)
from rwcore.design.group_schema import DesignPhase, Group, TrialType
from rwcore.design.multi_model import read_designs
from rwcore.design.parser.design_parser import parse_design
from rwcore.design.parser.tokenizer import decode_design_bytes
from rwcore.design.schema import Design, DesignInputs, DesignSpec, Directive
from rwcore.design.setting_key import SettingKey

__all__ = [
    "CalmrNotationError",
    "Design",
    "DesignError",
    "DesignInputs",
    "DesignPhase",
    "DesignSpec",
    "Diagnostic",
    "Directive",
    "Group",
    "SettingKey",
    "SourceLocation",
    "SuggestedFix",
    "TrialType",
    "UnnamedOutcomeError",
    "bind_model",
    "decode_design_bytes",
    "from_calmr",
    "parse_design",
    "read_design",
    "read_designs",
]

"""Tests of parsing and binding, design equality, overrides and the model registry."""

from dataclasses import replace

import numpy as np
import pytest

from rwcore import MODELS, DesignError, read_design, read_designs, simulate
from rwcore.api.hypotheses import prepare_verdicts
from rwcore.common.progress import run_with_progress
from rwcore.design import SettingKey, bind_model, decode_design_bytes, multi_model, parse_design

TEXT = "@alpha=0.5; predict=A > 0\nG | 2A+ | #A"
ALPHA = SettingKey("alpha")
CUSTOM_MODEL = replace(MODELS["rescorla-wagner"], id="custom", name="Custom")


@pytest.mark.parametrize("model_id", MODELS)
def test_read_design_equals_parsing_then_binding(model_id):
    assert bind_model(parse_design(TEXT), MODELS[model_id]) == read_design(TEXT, model_id)


def test_unsupported_feature_is_rejected_at_binding():
    spec = parse_design("G | A+ | beta=0.2/A+")
    with pytest.raises(DesignError, match=r"column 10: This model .* cannot use a β for one phase"):
        bind_model(spec, MODELS["kalman"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@model=kalmann\nG | AA+", "no model called"),
        ("@model=kalman\nG | A++ | AA+", "cannot use a doubled β"),
        ("@model=kalman\nG | AA+ | A++", "column [56]"),
    ],
)
def test_first_error_in_text_order_is_raised(text, expected):
    with pytest.raises(DesignError, match=expected):
        read_design(text)


def test_changing_the_model_does_not_parse_again(monkeypatch):
    design = read_design(TEXT)
    monkeypatch.setattr(multi_model, "parse_design", None)
    assert simulate(design, "mackintosh", params={"beta": 0.5}).design.spec is design.spec


def test_design_equality_includes_the_document():
    design, commented_design = read_design(TEXT), read_design(f"# Title\n{TEXT}")
    assert len({design, commented_design, read_design(TEXT)}) == 2
    assert len({design.inputs, commented_design.inputs}) == 1
    assert design.inputs != design.override_values({ALPHA: 0.1}).inputs


def test_model_scoped_param_does_not_reach_another_model():
    design = simulate(TEXT, params={"rescorla-wagner.alpha": 0.3}).design
    assert simulate(design, "mackintosh").design.parameter_values[ALPHA] == 0.5


def test_new_param_supersedes_inherited_model_scoped_param():
    design = simulate(TEXT, params={"rescorla-wagner.alpha": 0.3}).design
    result = simulate(design, params={"alpha": 0.7})
    assert result.design.parameter_values[ALPHA] == 0.7
    assert "verdicts(DESIGN, params={'alpha': 0.7})" in result.methods().script


def test_numeric_param_keeps_its_exact_value():
    value = np.float32(0.1)
    assert read_designs(TEXT, params={"alpha": value})[0].parameter_values[ALPHA] == float(value)


def test_registry_makes_a_custom_model_available_by_name():
    registry = MODELS.add_models([CUSTOM_MODEL])
    designs = read_designs(f"@compare=custom; custom.alpha=0.1\n{TEXT}", registry=registry)
    assert [design.parameter_values[ALPHA] for design in designs] == [0.5, 0.1]
    verdicts = run_with_progress(prepare_verdicts(TEXT, registry=registry), False)
    assert verdicts["custom"].model == CUSTOM_MODEL
    assert "custom" not in MODELS


def test_custom_model_shadows_built_in_model_with_same_id():
    model = replace(CUSTOM_MODEL, id="kalman")
    registry = MODELS.add_models([model])
    assert registry["kalman"] is model and not registry.is_built_in(model)
    assert registry.is_built_in(replace(MODELS["kalman"]))


def test_decoding_excludes_byte_order_mark():
    assert decode_design_bytes(b"\xef\xbb\xbfG | A+") == "G | A+"
    with pytest.raises(DesignError, match="not text in UTF-8"):
        decode_design_bytes(b"\xef\xbb\xbfG \x81")

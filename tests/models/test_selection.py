"""Tests of the `model` argument's validation."""

import pytest

import rwcore


@pytest.mark.parametrize("model", [len, [len]])
def test_bare_function_is_rejected_with_advice(model):
    with pytest.raises(TypeError, match=r"as rwcore\.Model"):
        rwcore.simulate("G | A+", model)


def test_model_without_update_function_is_rejected():
    with pytest.raises(rwcore.ModelError, match="update is None"):
        rwcore.Model("empty", "Empty", [], None)

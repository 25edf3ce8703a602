"""Model comparison: group-level evidence, random effects, control models and the verdict."""

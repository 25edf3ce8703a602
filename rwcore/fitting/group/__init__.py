"""The group model: a linear mixed model of the logits of the participants' parameters."""

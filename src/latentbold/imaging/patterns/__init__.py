"""Single-trial betas, and decoding from them."""

"""Compiling the Stan programs that other stages use."""

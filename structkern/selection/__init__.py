"""Automatic choice of a model, and honest evaluation."""

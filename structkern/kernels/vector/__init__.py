"""Kernels on rows of numbers or categories, and on distances."""

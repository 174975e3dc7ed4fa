"""Kernels on bracketed trees."""

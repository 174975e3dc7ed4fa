"""Kernels on strings, bytes and token lists."""

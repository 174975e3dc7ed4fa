"""Kernels: each turns samples into an encoding."""

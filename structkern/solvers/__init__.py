"""Solvers: they see a Gram operator and targets, never a kernel."""

"""Explanations, plots and HTML pages."""

"""Python objects to packed flat arrays."""

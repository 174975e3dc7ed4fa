"""scikit-learn's interface: validate, then connect a kernel to a solver."""

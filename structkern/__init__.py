"""Exact, fast kernel methods for strings, graphs, molecules and trees.

The public names are those in ``__init__.pyi``; every submodule is private. Names load on first use, so
that the command line starts without Numba or scikit-learn.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

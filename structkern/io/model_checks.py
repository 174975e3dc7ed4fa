"""Whether the fitted attributes that a file gave to a model agree with one another."""

from typing import Any


def check_fitted(model: Any) -> None:
    model._check_parameters()

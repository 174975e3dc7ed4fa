"""The errors that bad input raises. Users catch them by their built-in base classes."""


class InputError(ValueError, TypeError):
    """A value of the wrong type or range; the line between the two is rarely of use to a caller."""


class SampleError(InputError):
    """One sample cannot be used. ``reason`` completes the sentence "Sample 3 ..."."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(int(position), reason)
        self.position = int(position)
        self.reason = reason

    def __str__(self) -> str:
        return f"Sample {self.position} {self.reason}"


class TooLargeError(MemoryError, ValueError):
    """Work refused before its memory is allocated."""

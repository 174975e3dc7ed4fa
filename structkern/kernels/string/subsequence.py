"""The gap-weighted subsequence kernel."""

from structkern.arrays import Samples
from structkern.engine.encoding import Encoding
from structkern.engine.wrappers import Summed
from structkern.errors import InputError
from structkern.kernels.string.options import TEXT_RULES, length_range
from structkern.kernels.string.subsequence_encoding import Subsequences
from structkern.kernels.structured import StructuredKernel
from structkern.parameters import number
from structkern.samples.strings import Analyzer, pack_strings


class Subsequence(StructuredKernel):
    """Σ over pairs of equal subsequences of length k, of decay ** (span in x + span in y) (Lodhi et al., 2002).

    A pair costs O(k · len(x) · len(y)) at most; small alphabets and rarely matching tokens cost much less.

    Args:
        k: One length, or ``(shortest, longest)``.
        decay: Above 0 and at most 1. The smaller it is, the more a gap costs.
        analyzer: As in ``Spectrum``.
        lowercase: As in ``Spectrum``.
        normalize: As in ``Spectrum``.

    >>> Subsequence(2, decay=0.5, normalize=False)(["car"], ["cat"])
    array([[0.0625]])
    """

    _kind = "string"
    _rules = TEXT_RULES | {"decay": number(0, 1, ends="(]")}

    def __init__(
        self,
        k: int | tuple[int, int] = 3,
        *,
        decay: float = 0.5,
        analyzer: Analyzer = "char",
        lowercase: bool = False,
        normalize: bool | str = True,
    ) -> None:
        self.k = k
        self.decay = decay
        self.analyzer = analyzer
        self.lowercase = lowercase
        self.normalize = normalize

    def _raw(self, X: Samples, learn: bool) -> Encoding:
        shortest, longest = length_range(self.k)
        strings = pack_strings(X, self.analyzer, self.lowercase)
        encoding = Subsequences(strings, shortest, longest, float(self.decay))
        if self.normalize:
            return encoding
        # Every term has this factor. Kept outside the recurrence, it cannot make a normalised value underflow.
        factor = float(self.decay) ** (2 * shortest)
        if factor < 1e-290:
            raise InputError(
                f"Raw values underflow float64 with decay={self.decay} and k={shortest}. "
                "Use normalize=True, a larger decay or a smaller k."
            )
        return Summed((encoding,), (factor,))

"""The errors that are particular to Gaussian process regression."""


class IllConditionedError(ValueError):
    """Ky is singular, or so nearly singular that the targets cannot be reproduced."""


class NotLearnedError(ValueError, AttributeError):
    """A result was asked of a model that has seen no data."""


class TooLargeError(MemoryError, ValueError):
    """The problem is past a stated limit, or needs more memory than is free."""

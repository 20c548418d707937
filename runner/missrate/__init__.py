"""See, explain and grade how code meets the cache and the branch predictor."""

__version__ = "0.1.0"

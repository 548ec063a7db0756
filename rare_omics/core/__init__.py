"""Errors, results, resampling and numerics that every analysis shares."""

from . import figures as figures  # public, as `ro.figures`

"""Explorers for Jupyter: move the controls, and read off the code and the table."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

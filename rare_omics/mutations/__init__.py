"""Somatic mutations: how often, how many, in whom and with which others."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

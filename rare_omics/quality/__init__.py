"""Sample quality: mix-ups, foreign tissue and tumour purity."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

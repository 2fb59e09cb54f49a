"""Self-play training for `glt_env`. The public names are in `__init__.pyi`, and each is imported at first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

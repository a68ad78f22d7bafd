"""Multi-colony ant simulation. Importing this registers the environments."""

import lazy_loader

from formicary.envs.families import register_built_in

__version__ = "0.2.0.dev0"

# The names of __init__.pyi are imported on first use: an environment costs neither h5py, MPI nor matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_built_in()

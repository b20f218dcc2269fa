"""Python runs this file at start-up, because `sparkproof test` puts its folder on PYTHONPATH."""

import sys

from sparkproof import startup

# Python runs only the first sitecustomize that it finds, so run the one that this one hides.
_hidden = startup.find_after(__name__, __file__)
startup.watch()
if _hidden is not None and _hidden.loader is not None:
    from importlib.util import module_from_spec

    sys.modules[__name__] = module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules[__name__])

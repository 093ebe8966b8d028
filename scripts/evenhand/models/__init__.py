"""The model families. Each is one module here, with a `FAMILY`, beside its programs in stan/."""

from importlib import import_module
from pkgutil import iter_modules

from evenhand.models.family import Family

_MODULES = {
    found.name: import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__)
}
FAMILIES: dict[str, Family] = {
    name: module.FAMILY for name, module in _MODULES.items() if hasattr(module, "FAMILY")
}
DEFAULT = "pooled"

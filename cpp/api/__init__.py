"""Bindings of Ascend C declarations to `lang` and `host`, one family to a module."""

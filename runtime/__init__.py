"""demogram's runtime. Import `runtime.decode`; whatever starts with an underscore is private."""

__version__ = "0.1.0"

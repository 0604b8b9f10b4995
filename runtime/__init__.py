"""demogram's runtime. Import `runtime.decode`; whatever starts with an underscore is private."""

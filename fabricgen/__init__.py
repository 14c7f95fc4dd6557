"""fabricgen checks one YAML spec of a GPU fabric and compiles it for the systems that run it.

The command line, `fabricgen.api` and `fabricgen.cdktf` are public. Every other module is private.
"""

__version__ = "0.1.0"

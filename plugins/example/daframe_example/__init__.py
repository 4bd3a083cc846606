"""Five daframe plugins, one a module. pyproject.toml lists the modules as entry points."""

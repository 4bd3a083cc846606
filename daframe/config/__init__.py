"""Overrides and presets → the resolved config of each job. Importing this package does not import Hydra."""

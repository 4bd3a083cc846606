"""Tables and figures of a named study: each module has `write(results, folder) -> str`."""

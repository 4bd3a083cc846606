"""The names of a run's tags."""

#: The experiment whose folder holds the run, hashes of its config and data, and why it failed.
EXPERIMENT, CONFIG, DATA, ERROR = (f"daframe.{name}" for name in ("experiment", "config", "data", "error"))
#: Followed by a kind, the version of that part's plugin.
PLUGIN = "daframe.plugin."
#: When a sweep last took the run in place of running its job, in milliseconds.
REUSED = "daframe.reused"
#: "true" while the store lacks some of a run that is complete in its folder.
UNSENT = "daframe.unsent"
#: The verdict in a word or three, for the table of runs.
VERDICT = "verdict"
#: MLflow's own: the Markdown at the top of a run's page, and its colour in tables and charts.
DESCRIPTION, COLOUR = "mlflow.note.content", "mlflow.runColor"

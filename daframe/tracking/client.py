"""MLflow's client, with one kind of error."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from daframe.tracking.errors import StoreError, reason_of


@contextmanager
def store_errors(heading: str) -> Iterator[None]:
    """Turn the errors of MLflow, SQLite, the disk and the network into a StoreError of one line."""
    try:
        yield
    except (MlflowException, OSError, sqlite3.Error) as error:
        code = error.error_code if isinstance(error, MlflowException) else None
        raise StoreError(f"{heading}: {reason_of(error)}", code) from error


class Client:
    """Has the methods of an MlflowClient, each of which raises StoreError when the store fails."""

    def __init__(self, uri: str, store_name: str) -> None:
        self.mlflow = MlflowClient(uri)
        self._explained = store_errors(f"The store {store_name} failed")

    def __getattr__(self, name: str) -> Any:
        return self._explained(getattr(self.mlflow, name))

"""The parts of MLflow outside its documented interface that daframe calls. `database` knows some of its tables."""

from importlib.resources import files

from alembic.script import ScriptDirectory
from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore


def create_database(uri: str, artifact_root: str) -> None:
    """A client would do it too, but would send the default experiment's artifacts to ./mlruns."""
    SqlAlchemyStore(uri, artifact_root).engine.dispose()


def disconnect(client: MlflowClient) -> None:
    """Close the connections to the database, which MLflow keeps for the life of the process."""
    client._tracking_client.store.engine.dispose()


def migrations() -> ScriptDirectory:
    """The steps from each earlier schema to that of the installed MLflow."""
    return ScriptDirectory(str(files("mlflow.store.db_migrations")))

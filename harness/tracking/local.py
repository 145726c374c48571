"""The MLflow store in a results folder: a database, with its files beside it."""

import sqlite3
from contextlib import closing
from pathlib import Path

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
OURS = "raterlab.experiment"
PUBLISHED = "published"


def runs_link(server: str, experiment: object) -> str:
    """An experiment's own address opens an overview; this one opens its runs and charts.

    Sorted by its own start time, MLflow folds the children away, and then draws no curve.
    """
    view = "workflowType=machine_learning&compareRunsMode=CHART"
    view += f"&orderByKey=params.%60{PUBLISHED}%60&orderByAsc=false"
    return f"{server.rstrip('/')}/#/experiments/{experiment}/runs?{view}"


def experiments(out: Path) -> dict[str, int]:
    """The ids of the experiments that have runs, by name."""
    query = """SELECT DISTINCT e.name, e.experiment_id FROM experiments e JOIN runs r
        USING (experiment_id) WHERE r.lifecycle_stage = 'active' ORDER BY e.experiment_id"""
    with closing(sqlite3.connect(out / DATABASE, timeout=20)) as database:
        return dict(database.execute(query))


def follow_move(out: Path) -> None:
    """MLflow stores the absolute path of every run's files, and has no call that changes one."""
    root = (out.resolve() / ARTIFACTS).as_uri()
    query = """SELECT experiment_id, artifact_location FROM experiments
        JOIN experiment_tags USING (experiment_id) WHERE key = ?"""
    with closing(sqlite3.connect(out / DATABASE, timeout=20)) as database, database:
        for experiment, old in database.execute(query, [OURS]).fetchall():
            new = f"{root}/{old.rpartition('/')[2]}"
            if old.startswith("file:") and old != new:
                change = {"id": experiment, "old": old, "new": new}
                database.execute(
                    "UPDATE experiments SET artifact_location = :new WHERE experiment_id = :id",
                    change,
                )
                database.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, :old, :new)"
                    " WHERE experiment_id = :id",
                    change,
                )

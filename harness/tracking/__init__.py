"""Publishing to MLflow, which is a view: all of it can be rebuilt from the Parquet files."""

"""Where tasks run: Dask clusters, their workers, and the child processes in those."""

"""A Dask preload: the worker dies as its fourth result is being fetched."""

import itertools
import os


def dask_setup(worker):
    serve, requests = worker.handlers["get_data"], itertools.count(1)

    async def get_data(comm, **request):
        return await serve(comm, **request) if next(requests) < 4 else os._exit(9)

    worker.handlers["get_data"] = get_data

"""A study that does nothing, so that all of its cost is the harness's.

Run as a script, with a number of replicates, it does the same with plain Dask.
"""

import sys

import raterlab


def simulate(rng):
    return 0.0


def same(data, rng):
    return data


def score(data, estimate):
    return {"value": estimate}


STUDY = raterlab.Study(name="nothing", simulate=simulate, methods={"same": same}, score=score)


def replicate(number):
    return score(None, same(simulate(None), None))


def plain_client():
    from distributed import Client

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return Client(n_workers=2, threads_per_worker=1, silence_logs=50, **loopback)


def map_replicates(client, count):
    return client.gather(client.map(replicate, range(count), pure=False))


if __name__ == "__main__":
    with plain_client() as client:
        map_replicates(client, int(sys.argv[1]))

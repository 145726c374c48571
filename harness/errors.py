"""The errors for work that cannot go on, though nothing was wrong with its input."""

import errno


class SweepStoppedError(RuntimeError):
    """The disk or the cluster gave out. Finished work is stored, and the same command resumes."""


class PublishError(RuntimeError):
    """MLflow could not be reached, or refused. The sweep is safe, and can be published later."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)

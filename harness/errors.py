"""The error for a sweep that cannot go on, though nothing was wrong with its input."""

import errno


class SweepStoppedError(RuntimeError):
    """The disk or the cluster gave out. Finished work is stored, and the same command resumes."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)

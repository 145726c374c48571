"""The error for a sweep that cannot go on, though nothing was wrong with its input."""


class SweepStoppedError(RuntimeError):
    """The disk or the cluster gave out. Finished work is stored, and the same command resumes."""

"""Each module here has the `cases()` of one section of the speed table."""

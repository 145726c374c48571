"""The built-in studies, and the readers and analyses for people's own files."""

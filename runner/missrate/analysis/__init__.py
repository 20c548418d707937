"""The arithmetic that all pages share, without I/O. What a run can find out is in `analyses`."""

"""--follow: the counts of each process that a program starts."""

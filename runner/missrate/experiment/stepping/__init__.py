"""`profile step`: a run in which a window of accesses is recorded one by one."""

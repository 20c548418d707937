"""A window of accesses or branches, one by one, for `profile step`."""

"""Which bytes of each variable were touched, for an assignment's rules."""

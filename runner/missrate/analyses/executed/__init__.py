"""How often each instruction ran, for an assignment's rules and for --pipeline."""

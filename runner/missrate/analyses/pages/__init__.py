"""Which data the TLB misses on, and whether huge pages would help."""

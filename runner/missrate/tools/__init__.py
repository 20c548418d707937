"""External tools, each a command builder and a pure parser."""

"""Each core's work, and the lines that cores share."""

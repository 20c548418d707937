"""How well each variable and heap block uses the lines that it loads."""

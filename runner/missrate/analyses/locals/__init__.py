"""Local arrays, and the parameters through which heap blocks are reached."""

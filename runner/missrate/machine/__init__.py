"""Describes a machine: by options, by a file, or by its name."""

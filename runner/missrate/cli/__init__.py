"""The commands: the only code that imports click or exits."""

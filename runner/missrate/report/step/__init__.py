"""The table, the page and the worksheet of `profile step`."""

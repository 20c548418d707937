"""`python -m missrate` is `profile`."""

from missrate.cli.main import main

main()

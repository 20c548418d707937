"""From a submission's files to a program, in the sandbox."""

"""Who calls whom, and what each call costs."""

"""What the tracer and the reports both know of huge pages."""

HUGE_PAGE = 2 << 20

# The kinds of note on a request for them. Neither is a reason not to rank runs.
GRANTED, NOT_GRANTED = CAVEATS = ("huge-pages", "no-huge-pages")

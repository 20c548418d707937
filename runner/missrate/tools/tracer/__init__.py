"""Our own Valgrind tool and simulator, in c/tracer: building, asking and reading them."""

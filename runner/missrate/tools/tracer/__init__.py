"""Our own Valgrind tool and simulator: building, asking and reading them."""

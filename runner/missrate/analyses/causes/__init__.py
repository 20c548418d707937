"""Why each miss happened: cold, capacity, conflict and the rest."""

"""What is measured: catalogue, builds, inputs and right answers."""

"""The parts of synthetic checkpoints, and their expected results."""

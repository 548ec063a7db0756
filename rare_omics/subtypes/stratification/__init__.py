"""The parts of network-based stratification."""

"""iCluster."""

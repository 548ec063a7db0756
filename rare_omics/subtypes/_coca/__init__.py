"""Cluster-of-clusters analysis."""

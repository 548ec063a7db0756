"""Readers of omics layers and gene lists."""

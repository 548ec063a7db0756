"""The latent factor model of the iCluster family."""

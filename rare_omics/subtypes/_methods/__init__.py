"""What the published clustering methods share."""

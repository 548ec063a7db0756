"""Self-contained web pages, made of sections."""

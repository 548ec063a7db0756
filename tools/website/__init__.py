"""Builds the site from `nbs/` and `docs/`. CONTRIBUTING.md describes it."""

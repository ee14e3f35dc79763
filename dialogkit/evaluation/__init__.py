"""Metrics, the two papers' protocols, and plots."""

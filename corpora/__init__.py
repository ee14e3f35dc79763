"""Recipes for known sources, and the embedded sample."""

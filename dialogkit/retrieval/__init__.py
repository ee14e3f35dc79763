"""Indices that find the stored queries closest to a line."""

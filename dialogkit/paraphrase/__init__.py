"""Paraphrase retrieval with recursive autoencoders, after Nio et al. (2014)."""

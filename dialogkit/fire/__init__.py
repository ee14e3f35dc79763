"""FIRE, the response selector of Gu et al. (2020)."""

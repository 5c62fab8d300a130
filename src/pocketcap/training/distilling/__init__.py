"""Teach a cheaper encoder to find what the full one finds. This needs no captions."""

"""Scoring in Robox."""

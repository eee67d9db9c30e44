"""Robox: many worlds stepped per call, with MuJoCo for contact and a rasteriser that needs no display."""

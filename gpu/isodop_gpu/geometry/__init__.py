"""Radar geometry: sensors, terrain, and the jobs that join them."""

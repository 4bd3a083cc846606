"""Choosing among a method's settings: what is a grid, the fits that validators ask for, and the search."""

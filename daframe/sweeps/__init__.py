"""Running jobs and recording them: alone, as a grid or as a search."""

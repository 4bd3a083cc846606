"""How far a result can be trusted, from plain arrays and frames: what shifted, what is unsure, what to label."""

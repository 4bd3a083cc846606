"""Collections of images, and their descriptors."""

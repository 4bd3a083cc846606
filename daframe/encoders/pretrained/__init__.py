"""Embeddings by a pretrained network. torch and transformers are imported only when something must be encoded."""

from daframe.encoders.pretrained.encoder import INSTALL, Pretrained, is_installed

__all__ = ["INSTALL", "Pretrained", "is_installed"]

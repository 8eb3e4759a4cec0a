"""Randomised scenes as pictures, depths, masks, boxes and poses, in COCO's format."""

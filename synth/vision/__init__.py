"""The pretrained models that look at photos: the detector, the segmenter, and those that embed or judge."""

"""Names from a few photos. A recogniser finds the subject, and the captioner says where it is."""

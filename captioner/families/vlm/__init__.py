"""A pretrained image-text-to-text model of Hugging Face, tuned with LoRA."""

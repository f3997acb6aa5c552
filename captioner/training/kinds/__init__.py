"""Steps II and III by probes, which teach kinds from a few bare photos (`train.probes`)."""

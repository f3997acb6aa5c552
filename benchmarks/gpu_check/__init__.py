"""Checks psnoc on a GPU, against the CPU's results and the plain way's speed, and writes one table.

    python -m benchmarks.gpu_check [--device cuda:1] [--size true] [--out build/gpu-check.md]

It needs no network and no data: the photos are drawn, and the weights are random. A GPU runs the models at their true
sizes, and a CPU at tiny ones.
"""

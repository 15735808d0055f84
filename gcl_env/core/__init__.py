"""What everything else is built from: options, errors, seeds, kernels, statistics, and the bases of worlds."""

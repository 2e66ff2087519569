"""The command line, the experiments and the oracle. A port can skip them."""

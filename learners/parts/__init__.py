"""The replaceable parts of `collective_q`."""

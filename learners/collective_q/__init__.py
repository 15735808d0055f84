"""The learner of Bao, Wuyun and Banzhaf (2018). learner.py joins its three parts, each of which has a file."""

from learners.collective_q.learner import CollectiveQ

__all__ = ["CollectiveQ"]

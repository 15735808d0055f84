"""The learner `evolved`: fixed senses, and one small recurrent cell whose weights evolution found."""

from learners.evolved.learner import Evolved

__all__ = ["Evolved"]

"""Compiled routines that learners share."""

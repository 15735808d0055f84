"""Tasks that are played trial after trial: the view that learners get, and a way to give it of any env."""

"""How learners plug in: the protocol, the forms that are accepted, and a check of the contract."""

"""From the syntax tree of a class to LLVM's assembly. Every call is written out in place, for the kinds that it gets."""

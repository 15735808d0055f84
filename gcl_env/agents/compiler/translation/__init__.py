"""From the syntax tree of a class to LLVM's assembly. Every call is written out in place."""

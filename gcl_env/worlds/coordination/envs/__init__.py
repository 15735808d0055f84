"""The coordination world behind the standard interfaces."""

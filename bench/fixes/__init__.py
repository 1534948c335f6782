"""How well `bot fix` finds the faulty function, and how many findings it clears."""

"""Points × grammars → results. `sweep` keeps them in a folder, and `simulate` holds one point in memory.

Nothing is imported here, so that `simulate` starts without pandas.
"""

"""Property tests of spec rows: random values go through the encoder and both engines.

`tester` lists the rows to test, and `row_trials` finds each one's trials, which `trial` runs.
"""

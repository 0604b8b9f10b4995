"""The event log of OpenDota's parser: a line of JSON for each event, in the order of the replay.

Each kind of line is made as a frame by an extractor. `lines` says where a row goes and turns the
rows into text, and `log` runs it all. The rules are the parser's, and not the match's.
"""

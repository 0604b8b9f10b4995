"""What records and messages hold: protobuf, ids, and which game and build a replay is."""

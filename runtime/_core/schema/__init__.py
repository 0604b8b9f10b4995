"""The schema: the send tables as a tree of fields for each class, with a codec at each leaf."""

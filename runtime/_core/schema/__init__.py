"""From send tables to a tree of fields for each class, with a codec at every leaf."""

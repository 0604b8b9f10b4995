"""What a row says of other entities than its own: players, carriers and the targets of handles."""

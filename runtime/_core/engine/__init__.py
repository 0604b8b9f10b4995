"""What the two engines share: running a pass, reporting batches and recovering from damage."""

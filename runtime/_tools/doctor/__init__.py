"""Why a replay does not decode, and the rows that mend it."""

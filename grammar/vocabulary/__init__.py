"""The building blocks of the layouts: bit streams, codecs, and the expressions that specs use."""

"""What the layouts are spelled in: bit streams, codecs and the expressions that specs use."""

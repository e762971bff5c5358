"""R's random streams, value for value: arrays in, arrays out."""

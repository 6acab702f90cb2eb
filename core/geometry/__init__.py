"""Language axes and what is measured with them. Arrays in, arrays out."""

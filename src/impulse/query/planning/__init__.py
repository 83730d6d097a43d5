"""Which containers take part, and which channel each selector means in each. No sample is read."""

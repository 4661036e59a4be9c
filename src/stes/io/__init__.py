"""Files into the two data models, and back."""

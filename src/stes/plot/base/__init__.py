"""What all figures share: style, map frames and shorelines."""

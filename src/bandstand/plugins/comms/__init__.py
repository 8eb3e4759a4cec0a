"""Messages between models, over a perfect link, by radio or by sound."""

"""Maps of whole worlds: from their geometry, and from recordings."""

"""What any game's match model is made with: extractors, their plan, and stored records."""

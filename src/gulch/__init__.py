"""A game master for forum Mafia. The public API is `gulch.api`; the rest is internal."""

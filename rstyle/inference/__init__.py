"""The verbs that every kind of model shares, in folders by subject."""

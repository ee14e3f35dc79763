"""The bot, its HTTP API and its web page."""

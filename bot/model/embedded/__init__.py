"""A model that the bot runs itself, through mistralrs, where there is no server."""

"""From a reply to a checked edit. Text in, text out."""

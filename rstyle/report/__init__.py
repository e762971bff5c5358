"""Results for use elsewhere: tidy frames, and tables to publish."""

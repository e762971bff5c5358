"""What a fit is made of: its call, its family, its estimates and their inference."""

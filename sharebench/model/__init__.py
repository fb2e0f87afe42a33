"""Settings, file formats and executor arithmetic."""

"""The sessions that agent CLIs keep on disk, read as the same events as a live job."""

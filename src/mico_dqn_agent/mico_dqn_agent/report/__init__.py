"""`mico report`: one self-contained HTML page about runs and trials."""

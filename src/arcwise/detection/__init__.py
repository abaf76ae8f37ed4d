"""What finding, cutting and transcribing share."""

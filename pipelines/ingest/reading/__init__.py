"""What the log formats share: loose values, times, messages, conversations and span trees."""

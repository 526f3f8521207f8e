"""`mbw chat`: its loop, prompt, commands and output."""

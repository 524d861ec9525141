"""Asking a prompted language model for a video's genres, over OpenAI's chat protocol."""

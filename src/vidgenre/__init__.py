"""Tell the genre of a video from its pictures, sound, speech and uploader's text."""

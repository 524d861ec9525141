"""The costly, label-free steps from a video to its features. One file each."""

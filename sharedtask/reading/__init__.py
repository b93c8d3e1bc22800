"""The one layer through which every file from a user is read: archives, then text, then tables."""

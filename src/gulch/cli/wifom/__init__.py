"""The `gulch wifom` commands."""

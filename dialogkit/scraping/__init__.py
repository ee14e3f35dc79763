"""From sites and script files to turns."""

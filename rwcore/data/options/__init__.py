"""The import options, each declared once for the library, the command, the page and methods."""

"""Reports: single HTML files that work offline, and figures for papers."""

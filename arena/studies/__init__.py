"""The sources' results beside ours."""

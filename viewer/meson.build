# Files and build targets. Each is served under its own name, and index.html also as the page.
page_files = [files('index.html')]

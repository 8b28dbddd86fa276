"""`report.html`: one offline page about a model and its core. `page.render` makes it."""

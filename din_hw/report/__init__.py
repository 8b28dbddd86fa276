"""`report.html`: one offline page about a build. `page.render` makes it."""

"""The jobs that Python and the command line share: train, build, report and sweep."""

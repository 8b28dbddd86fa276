"""What every other part needs: errors, limits, files, processes and progress."""

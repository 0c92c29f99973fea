"""What people read: terminal tables, plots and the HTML report."""

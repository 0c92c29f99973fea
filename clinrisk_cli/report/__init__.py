"""What people read: terminal tables and plots."""

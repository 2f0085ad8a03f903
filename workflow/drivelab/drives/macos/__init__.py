"""What macOS says of volumes and disks."""

"""What Linux says of block devices and mounts."""

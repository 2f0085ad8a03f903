"""Whether TRIM restores a worn drive, after the Corsair Neutron XT review."""

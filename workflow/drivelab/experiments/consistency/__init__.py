"""Random writes on a full drive, after the Corsair Neutron XT review."""

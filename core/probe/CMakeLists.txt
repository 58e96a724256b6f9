# Asking plugins for their devices.

"""What a physical arm needs. So far, that is camera calibration."""

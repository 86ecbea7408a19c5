"""Patches to moto. The emulator imports every module here, in order of name."""

"""How the emulator tells a user something: findings, errors, and the source lines that they name."""

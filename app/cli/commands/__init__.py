"""The commands. Each module has ``register(commands)`` and imports heavy code only when run."""

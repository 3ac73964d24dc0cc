#error this is for a later chip

"""What pyasc has and accepts, so that the language can tell a user where the two differ.

Standing in for pyasc's modules is the job of `compat`, at the other end of the layers.
"""

"""A stand-in for the vendor's toolkit, with which projects build and run as they are."""

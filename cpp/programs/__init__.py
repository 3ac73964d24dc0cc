"""Built C++ on a device: its process, the launches of its kernels, and the modules that Python loads."""

"""The values that a kernel's scalar code works on: run-time numbers, constants, arrays and structs."""

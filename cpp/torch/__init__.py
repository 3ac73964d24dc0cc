"""The "npu" device of PyTorch. Only a program that has imported torch imports the modules of this package."""

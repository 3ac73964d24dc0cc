"""Builds the kernels with bisheng, and their binding to torch with the host's compiler.

ascemu exec pip install --no-build-isolation .
ascemu exec pytest
"""

import subprocess
from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension
from torch_npu.utils.cpp_extension import NpuExtension


class Build(BuildExtension.with_options(no_python_abi_suffix=True)):
    def build_extension(self, extension):
        package = Path(self.get_ext_fullpath(extension.name)).parent
        package.mkdir(parents=True, exist_ok=True)
        flags = ["--npu-arch=dav-2201", "-shared", "-fPIC"]
        subprocess.run(["bisheng", *flags, "csrc/kernels.asc", "-o", package / "libscaled_add.so"], check=True)
        extension.library_dirs.append(str(package))
        super().build_extension(extension)


binding = NpuExtension(
    "scaled_add._binding",
    ["csrc/binding.cpp"],
    libraries=["scaled_add"],
    runtime_library_dirs=["$ORIGIN"],
    depends=["csrc/kernels.asc"],
)
setup(
    name="scaled-add",
    version="1.0",
    package_dir={"": "src"},
    packages=["scaled_add"],
    install_requires=["torch", "torch_npu"],
    ext_modules=[binding],
    cmdclass={"build_ext": Build},
)

"""Programs lean on the standard headers that the host's tiling headers bring with them."""

import pytest

from ascemu import cpp

MAIN = 'int main() { std::cout << std::make_shared<std::vector<int>>(3)->size() + std::sqrt(16.0) << "\\n"; }'


@pytest.mark.parametrize("header", ["tiling/platform/platform_ascendc.h", "register/tilingdata_base.h"])
def test_a_host_header_brings_the_streams_and_containers(tmp_path, device, capfd, header):
    (tmp_path / "main.cpp").write_text(f'#include "{header}"\n{MAIN}\n')
    assert cpp.run(tmp_path / "main.cpp") == 0
    assert capfd.readouterr().out == "7\n"

"""The host's `op::fp16_t`, whose arithmetic is not IEEE's at the edges."""

from ascemu import cpp

CASES = {
    "half16(1.5f) * half16(-3) + half16(0.25)": -4.25,
    "half16(1 << 20)": float("inf"),
    "half16(1 << 20) / half16(1 << 30)": 1,
    "half16(1 << 20) * half16(0.5f)": 32768,
    "half16(-(1 << 20)) - half16(-(1 << 30))": 0,
    "half16(-2) / half16(0)": -65504,
}


def test_an_infinity_counts_as_65536_and_a_division_by_zero_saturates(tmp_path, device, capfd):
    lines = "".join(f'std::printf("%g\\n", double({expression}));' for expression in CASES)
    source = tmp_path / "half.cpp"
    source.write_text(
        f"#include <cstdio>\n#include <opdev/fp16_t.h>\nusing half16 = op::fp16_t;\nint main() {{ {lines} }}"
    )
    assert cpp.run(source) == 0
    assert [float(word) for word in capfd.readouterr().out.split()] == list(CASES.values())

"""`--why`, for `run` and `exec`."""

import sys

import pytest


def test_it_prints_the_steps_of_the_launch_that_stored_the_element(ascemu, script):
    program = script("copy[1](x, z, True); copy[1](x + 1, z, True); copy[1](x, np.zeros(128, np.float32)[:64], True)")
    done = ascemu("run", "-q", "--why", "z[20]", "--why", "copy:x[3]", program)
    assert done.returncode == 0
    assert "why z[20] = 20.0" in done.stderr and "inputs: x[20] = 20.0" in done.stderr
    assert f"{program}:11: asc.data_copy(z_gm, local, 64)" in done.stderr
    assert "why x[3] = 3.0 after the kernel copy:\n  nothing in this launch stores it" in done.stderr


@pytest.mark.parametrize(
    ("question", "status", "words"),
    [
        ("z", 2, "such as 'z[200]'"),
        ("w[0]", 1, "copy has x, z"),
        ("z[64]", 1, "no element [64]"),
        ("Copy:z[0]", 1, "no kernel named Copy was launched, only copy"),
    ],
)
def test_a_question_with_no_answer(ascemu, script, question, status, words):
    done = ascemu("run", "--why", question, script("copy[1](x, z, True)"))
    assert done.returncode == status and words in done.stderr


def test_a_program_that_launches_nothing(ascemu, script):
    done = ascemu("run", "--why", "z[0]", script("pass"))
    assert done.returncode == 1 and "has no answer: no kernel was launched" in done.stderr


def test_exec(ascemu, script, cpp_compiler):
    program = script("copy[1](x + 5, z, True)")
    program.write_text(program.read_text().replace("np, asc", "np, ascemu.lang as asc"))
    done = ascemu("exec", "--why", "z[20]", sys.executable, program)
    assert done.returncode == 0 and "inputs: x[20] = 25.0" in done.stderr

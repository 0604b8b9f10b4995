import pytest
from hypothesis import given

from grammar.errors import Malformed
from grammar.vocabulary.stream import build, parse
from runtime._tools.spec_tester.strategies import path_lists
from tests.support.bits import bits_of, reader, text, u
from tests.support.recipes import game_spec

PATHS = game_spec().grammar.field_paths
END = "10"


def f(number):
    return "1" + u(number, 2) if number < 4 else "001" + u(number, 10)


def z(number):
    return text([2 * number if number >= 0 else -2 * number - 1])


# Each operation by its number: its code, its operands, and where it leads from (5, 6, 7).
OPERATIONS = [
    ("0", "", (5, 6, 8)),
    ("1110", "", (5, 6, 9)),
    ("110010", "", (5, 6, 10)),
    ("11011111", "", (5, 6, 11)),
    ("11010", f(2), (5, 6, 14)),
    ("110110001101", "", (5, 6, 7, 0)),
    ("110110001100101", f(2), (5, 6, 7, 2)),
    ("11011010", "", (5, 6, 8, 0)),
    ("11000", f(2), (5, 6, 8, 2)),
    ("11011100", f(3), (5, 6, 10, 0)),
    ("11011001", f(1) + f(39), (5, 6, 10, 40)),
    ("1111", u(1, 3) + u(2, 3), (5, 6, 10, 3)),
    ("110110110", u(9, 4) + u(2, 4), (5, 6, 18, 3)),
    ("1101100011001000", f(40) + f(2), (5, 6, 7, 40, 2)),
    ("11011000110010011", u(1, 5) + u(2, 5), (5, 6, 7, 1, 2)),
    ("11011000110010010", f(40) + f(2) + f(3), (5, 6, 7, 40, 2, 3)),
    ("11011000110011101", u(1, 5) + u(2, 5) + u(3, 5), (5, 6, 7, 1, 2, 3)),
    ("11011000110011100", f(40) + f(2), (5, 6, 8, 40, 2)),
    ("11011000110011111", u(1, 5) + u(2, 5), (5, 6, 8, 1, 2)),
    ("11011000110011110", f(40) + f(2) + f(3), (5, 6, 8, 40, 2, 3)),
    ("11011000110011001", u(1, 5) + u(2, 5) + u(3, 5), (5, 6, 8, 1, 2, 3)),
    ("11011000110011000", u(3, 6) + f(40) + f(2), (5, 6, 12, 40, 2)),
    ("11011000110011011", u(3, 6) + u(1, 5) + u(2, 5), (5, 6, 12, 1, 2)),
    ("11011000110011010", u(3, 6) + f(40) + f(2) + f(3), (5, 6, 12, 40, 2, 3)),
    ("1101100011000101", u(3, 6) + u(1, 5) + u(2, 5) + u(3, 5), (5, 6, 12, 1, 2, 3)),
    ("1101100011000100", u(4, 6) + u(2, 6) + f(0) + f(1) + f(2) + f(3), (5, 6, 9, 0, 1, 2, 3)),
    ("110111011", "0" + "1" + z(1) + "1" + z(-8) + u(1, 6) + f(2), (5, 8, 0, 2)),
    ("110110001100001", "", (5, 7)),
    ("1101100011000111", f(2), (5, 9)),
    ("110011", "", (6,)),
    ("110110000", f(99), (105,)),
    ("110111010", u(2, 3), (8,)),
    ("11011110", u(20, 6), (26,)),
    ("1101100011000110", f(1), (5, 7)),
    ("1101100011000001", f(1) + z(3), (5, 9)),
    ("1101100011000000", f(1) + "1" + z(1) + "1" + z(-6), (6, 0)),
    ("11011000111", "1" + z(20) + "0" + "1" + z(-7), (25, 6, 0)),
    ("110110111", "", (5, 7, 7)),
    ("1101100010", "1" + u(8, 4) + "0" + "1" + u(0, 4), (6, 6, 0)),
]
TO_5_6_7 = "11011000110011011" + u(4, 6) + u(6, 5) + u(7, 5)
ONLY_FOR_TWO_LEVELS_OR_MORE = (33, 34)


@pytest.mark.parametrize("number", range(len(OPERATIONS)))
def test_known_bits_of_each_operation(number):
    code, operands, path = OPERATIONS[number]
    bits = TO_5_6_7 + code + operands + END
    assert PATHS.parse_stream(reader(bits)) == [(5, 6, 7), path]
    assert bits_of(PATHS, PATHS.parse_stream(reader(bits, raw=True))) == bits
    if number not in ONLY_FOR_TWO_LEVELS_OR_MORE:
        assert bits_of(PATHS, [(5, 6, 7), path]) == bits


@pytest.mark.parametrize(("goal", "number"), [((5, 7), 33), ((5, 9), 34)])
def test_the_choice_when_ascending_two_levels(goal, number):
    assert PATHS.move((5, 6, 7, 8), goal).operation.row["number"] == number


def test_an_empty_list_is_two_bits():
    assert bits_of(PATHS, []) == END


@given(path_lists(2**20))
def test_any_rising_paths_round_trip(paths):
    data = build(PATHS, paths)
    assert parse(PATHS, data) == paths
    assert build(PATHS, parse(PATHS, data, raw=True)) == data


@pytest.mark.parametrize(
    "bits, cause",
    [
        ("110110111", "impossible depth"),
        ("110110001100001", "impossible depth"),
        ("110110001101" * 70, "65 deep, over the limit of 64 in limits.path_depth"),
    ],
)
def test_a_path_cannot_leave_its_bounds(bits, cause):
    with pytest.raises(Malformed, match=cause):
        PATHS.parse_stream(reader(bits + END))

"""The ways in which entity data can be wrong or too much, stated once for both engines."""

from enum import IntEnum

from grammar.errors import Malformed, OverLimit

WORK_BUDGET_BYTES = 1 << 17
"""For `limits.work_per_byte`, a pass has the budget of this many bytes at most."""
ROW_BYTES = 256
"""What a row counts as under `limits.table_bytes`, beside its key and value."""
MOST_UNPACKED = 32
"""Snappy unpacks to less than this many times its size."""


class Problem(IntEnum):
    """The code by which an engine says what is wrong. The kernel can only return a number."""

    UNREADABLE = 1
    NO_SUCH_FIELD = 2
    VECTOR_TOO_LONG = 3
    NO_SUCH_VARIANT = 4
    INDEX_TOO_LARGE = 5
    NO_SUCH_ENTITY = 6
    NO_SUCH_CLASS = 7
    BITS_LEFT_OVER = 8
    BASELINE_BITS_LEFT_OVER = 9
    NO_SUCH_TABLE = 10
    TABLE_TOO_LONG = 11
    NO_SUCH_KEY = 12
    BAD_PROTOBUF = 13
    IMPOSSIBLE_DEPTH = 14
    PATH_TOO_DEEP = 15
    TOO_MANY_FIELDS = 16
    STRING_TOO_LONG = 17
    TOO_MUCH_STATE = 18
    TOO_MUCH_WORK = 19
    TOO_MANY_MESSAGES = 20
    TICK_GOES_BACK = 21

    def error(self) -> "ProblemError":
        return _ProblemOverLimit(self) if self in _OVER_A_LIMIT else ProblemError(self)


class ProblemError(Malformed):
    """A `Problem`, as an exception."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(_WORDING[problem])
        self.problem, self.is_damage = problem, problem is Problem.TICK_GOES_BACK


class _ProblemOverLimit(ProblemError, OverLimit):
    """A `Problem` that a higher limit would allow."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.limit_row = _OVER_A_LIMIT[problem][0]


# The row of `[limits]` for each, and the words before its name.
_OVER_A_LIMIT = {
    Problem.VECTOR_TOO_LONG: ("vector_length", "a vector's length or index is negative, or over"),
    Problem.INDEX_TOO_LARGE: ("entities", "an entity index or count is over"),
    Problem.TABLE_TOO_LONG: ("table_rows", "a string table's index or count is over"),
    Problem.PATH_TOO_DEEP: ("path_depth", "a field path's depth is over"),
    Problem.TOO_MANY_FIELDS: ("block_fields", "the count of fields in one block is over"),
    Problem.STRING_TOO_LONG: ("string_bytes", "a string's length is over"),
    Problem.TOO_MUCH_STATE: ("entity_bytes", "the size of all entities together is over"),
    Problem.TOO_MUCH_WORK: ("work_per_byte", "the work that the entity data asks for is over"),
    Problem.TOO_MANY_MESSAGES: ("packet_messages", "the count of messages in a packet is over"),
}
_WORDING = {
    **{problem: f"{words} limits.{row}" for problem, (row, words) in _OVER_A_LIMIT.items()},
    Problem.UNREADABLE: "the data ends in the middle of a value, or holds bits that mean nothing",
    Problem.NO_SUCH_FIELD: "a field path leads to no value of the class",
    Problem.NO_SUCH_VARIANT: "a pointer picks a serializer that its field does not list",
    Problem.NO_SUCH_ENTITY: "an update is for an entity that does not exist",
    Problem.NO_SUCH_CLASS: "an entity is of a class that the replay does not list",
    Problem.BITS_LEFT_OVER: "the entity data goes on after its last entity",
    Problem.BASELINE_BITS_LEFT_OVER: "a baseline goes on after its last field",
    Problem.NO_SUCH_TABLE: "an update is for a string table that does not exist",
    Problem.NO_SUCH_KEY: "a string-table key refers to a key that was not sent",
    Problem.BAD_PROTOBUF: "a packet or message is not valid protobuf",
    Problem.IMPOSSIBLE_DEPTH: "a field path has an impossible depth",
    Problem.TICK_GOES_BACK: "the replay is damaged: a tick is lower than the one before it",
}

"""Every stated limit. docs/limits.md lists them for users."""

KIB = 1024
MIB = 1024 * KIB

DEFINITION_BYTES = 8 * MIB
DEFINITION_VALUES = 1_000_000  # Counted after YAML aliases are expanded.
NODES = 10_000
CONNECTIONS = 50_000
CALLS = 5_000  # Their events must fit in a history, and Temporal allows 51 200.
SIGNALS = 2_000  # Each is a Temporal update, and a run takes no more of those.
ATTEMPTS = 20
FALLBACKS = 10
PROBLEMS = 1_000
ITEMS = 100_000
BATCH_ITEMS = 500
SUBFLOWS = 100  # That one flow reaches, directly or not.
SUBFLOW_DEPTH = 10

PAYLOAD_BYTES = 20 * MIB  # A request's body, or a backend's result once decompressed.
BUILT_VALUE_BYTES = 64 * MIB
RUN_BYTES = 256 * MIB
ACTIVITY_INPUT_BYTES = MIB  # Another team's worker cannot read our blob store.
SIGNAL_BYTES = MIB
NESTING = 128
HEADER_CHARS = 8_000
BUSINESS_KEY_CHARS = 255
MESSAGE_CHARS = 2_000

EXPRESSION_CHARS = 4_000
EXPRESSION_STEPS = 1_000_000  # For all the templates of one node.
NUMBER_DIGITS = 4_000

PARALLEL_CALLS = 500  # Temporal fails a task at 2 000 pending activities.
RUNS_READING_LOCALLY = 100  # On one worker. Each keeps a workflow task open meanwhile.
LOST_WORKERS = 5
HISTORY_EVENTS = 46_000
CALL_EVENTS = 7
UNDO_EVENTS = 11  # For each node that is undone, or each batch of its items.
HISTORY_BYTES = 40 * MIB

CALL_TIMEOUT_MS = 24 * 3_600_000
ADAPTER_WAIT_MS = 600_000
RETRY_WAIT_MS = 3_600_000
DURATION_MS = 366 * 24 * 3_600_000


def in_mib(size: int) -> str:
    return f"{size / MIB:g} MiB"

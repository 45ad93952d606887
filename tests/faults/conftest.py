def pytest_addoption(parser):
    parser.addoption("--fault-runs", type=int, default=90, help="runs in the fault test")
    parser.addoption("--fault-seed", type=int, default=1, help="picks its flows, kills and pauses")
    parser.addoption("--restart-rounds", type=int, default=1, help="of the rolling restart")
    parser.addoption("--fault-postgresql", action="store_true", help="use it in place of SQLite")

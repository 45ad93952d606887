"""Server settings that take Temporal's built-in pauses and rate limits out of a run."""

DYNAMIC_CONFIG: dict[str, bool | int | str] = {
    # The default of 20 polls a second adds 50 ms to every hop between workflow and activity.
    "history.transferProcessorMaxPollRPS": 1000,
    # By default no timer fires in less than about a second.
    "history.timerProcessorMaxTimeShift": "50ms",
    "history.timerProcessorMaxPollRPS": 1000,
    # By default a task fails if over 100 events arrive during it, and its run is replayed from the
    # start. A run has up to 500 calls in flight, and each adds two.
    "history.maximumBufferedEventsBatch": 2000,
    # A worker gets a task in the answer to its own request, instead of polling for it.
    "system.enableActivityEagerExecution": True,
    "system.enableEagerWorkflowStart": True,
    # The server would otherwise report its version and usage to Temporal's makers.
    "frontend.enableServerVersionCheck": False,
}

# For one process that serves one user. A shared cluster needs its limits and its partitions.
SINGLE_USER_CONFIG: dict[str, bool | int | str] = {
    "frontend.rps": 100_000,
    "frontend.namespaceRPS": 100_000,
    "frontend.namespaceRPS.visibility": 1000,
    "history.rps": 100_000,
    "matching.rps": 100_000,
    "matching.persistenceMaxQPS": 100_000,
    # As on any other server. This one would read its search attributes again for every request.
    "system.forceSearchAttributesCacheRefreshOnRead": False,
    # With several partitions, a task and an idle poller can wait in different ones.
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
}

SQLITE_PRAGMAS = {"journal_mode": "WAL"}

# Collecting garbage a quarter as often trades some memory for time.
ENVIRONMENT = {"GOGC": "400"}

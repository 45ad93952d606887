"""Turns psycopg's errors into failures. Its own words can quote data or the URL, so none pass."""

import logging
import re

import psycopg

from dagdefs.calls import CallError, Delivery

logger = logging.getLogger(__name__)

_PASSING_TROUBLE = ("40001", "40P01", "53", "55P03")  # Conflicts, lack of resources, locks.
_SESSION_ENDED = ("08", "57P", "25P03")
_COMPLETION_UNKNOWN = "40003"
_CONNECT_CAUSES = {
    "Connection refused": "connection refused",
    "timeout expired": "no answer in time",
    "resolve host": "the host name was not found",
    "password": "the user or password was turned down",
    "pg_hba.conf": "the server does not admit this client",
    "does not exist": "the database or user does not exist",
    "too many": "the server has too many connections",
    "database system is": "the server is starting or stopping",
    "SSL": "the TLS handshake failed",
}


def cannot_connect(error: psycopg.Error) -> CallError:
    causes = (f": {cause}" for sign, cause in _CONNECT_CAUSES.items() if sign in str(error))
    message = f"Could not connect to the database{next(causes, '')}."
    return CallError("connection_error", message, Delivery.REFUSED, retryable=True)


def not_a_read() -> CallError:
    message = "The call is read-only. To change anything, use an adapter with `allow_writes`."
    return CallError("read_only", message, Delivery.REFUSED)


def failure_of(error: psycopg.Error, *, committing: bool) -> CallError:
    """Until COMMIT is sent, every failure is rolled back."""
    state = error.sqlstate
    in_doubt = Delivery.UNKNOWN if committing else Delivery.REFUSED
    # An unbound `$1`. Its class is that of a broken connection, and poolers use its code for those.
    if state == "08P01" and error.diag.source_function == "exec_bind_message":
        message = "The query's placeholders must be written as %s or %(name)s, not as $1."
        return CallError("sql_error", message, Delivery.REFUSED)
    if _is_cut_off(error):
        message = "The connection to the database was lost."
        return CallError("connection_error", message, in_doubt, retryable=True)
    if isinstance(error, psycopg.errors.QueryCanceled):
        message = "The database stopped the statement at its time limit, or was told to."
        return CallError("timeout", message, in_doubt, retryable=True)
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
        return not_a_read()
    return _turned_down(error, state) if state else _unusable(error)


def _is_cut_off(error: psycopg.Error) -> bool:
    """A FATAL ends the session and a PANIC the server, whatever the code and even mid-commit."""
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    is_fatal = error.diag.severity_nonlocalized in ("FATAL", "PANIC")
    return is_fatal or error.sqlstate.startswith((*_SESSION_ENDED, _COMPLETION_UNKNOWN))


def _turned_down(error: psycopg.Error, state: str) -> CallError:
    if state.startswith("42"):  # A fault in the query's text, which its author needs spelled out.
        logger.warning("The database could not read a query: %r", error.diag.message_primary)
    condition = re.sub(r"(?<=.)(?=[A-Z])", " ", type(error).__name__).lower()
    if "multiple commands" in str(error):
        condition = "a query holds only one statement"
    if isinstance(error, psycopg.errors.UndefinedFunction):  # Most often `text = integer`.
        condition = "a function or operator is unknown, or does not take those types"
    message = f"The database turned down the statement: {condition}."
    retryable = state.startswith(_PASSING_TROUBLE)
    return CallError(f"sql_{state}", message, Delivery.REFUSED, retryable=retryable)


def _unusable(error: psycopg.Error) -> CallError:
    if isinstance(error, psycopg.DataError):
        message = "A parameter cannot be sent: PostgreSQL's text holds no NUL character."
    elif re.search("placeholder|parameter", str(error)):
        message = "The query's placeholders do not match its `params`."
    else:
        message = "The statement cannot run here: it is empty, or is a COPY to or from the client."
    return CallError("sql_error", message, Delivery.REFUSED)

"""The names that a plugin may rely on. Import them from `tracewalk`."""

from activities.adapter import Adapter, AdapterConfig
from activities.secret import Secret
from activities.sending import not_sent_yet, sending
from dagdefs.calls import Call, CallError, Delivery, Effect
from dagdefs.errors import FlowError
from dagdefs.kinds.args import Args
from dagdefs.nodes.contract import Join, Node, PortType, Reply, Result, Sleep, Steps
from dagdefs.predicates import Predicate
from dagdefs.scope import Scope
from dagdefs.templates import Template, Text
from dagdefs.values import Json

__all__ = [
    "Adapter",
    "AdapterConfig",
    "Args",
    "Call",
    "CallError",
    "Delivery",
    "Effect",
    "FlowError",
    "Join",
    "Json",
    "Node",
    "PortType",
    "Predicate",
    "Reply",
    "Result",
    "Scope",
    "Secret",
    "Sleep",
    "Steps",
    "Template",
    "Text",
    "not_sent_yet",
    "sending",
]

"""The built-in node types."""

from dagdefs.nodes.calls import AdapterNode, Slot
from dagdefs.nodes.contract import Node
from dagdefs.nodes.decision import Decision
from dagdefs.nodes.foreach import ForEach
from dagdefs.nodes.merge import Merge
from dagdefs.nodes.request import RequestNode, Source
from dagdefs.nodes.response import Response
from dagdefs.nodes.routers import All, Filter, Race, Switch, Try
from dagdefs.nodes.subflow import FlowCall
from dagdefs.nodes.transform import StringTemplate, Transform
from dagdefs.nodes.util import Delay, Guard, Log
from dagdefs.nodes.wait import WaitSignal

BUILT_IN_NODES: tuple[type[Node], ...] = (
    RequestNode,
    Source,
    Slot,
    AdapterNode,
    FlowCall,
    ForEach,
    Decision,
    Filter,
    Switch,
    All,
    Race,
    Try,
    Transform,
    StringTemplate,
    Merge,
    Response,
    Guard,
    Delay,
    WaitSignal,
    Log,
)

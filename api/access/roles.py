"""What each role may do, and how a route says what it needs."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request, params

from api.errors import ApiError


class Permission(StrEnum):
    RUN = auto()
    """Start the flows that were granted, and follow and cancel one's own runs."""
    RUN_ANY_FLOW = auto()
    READ_RUNS = auto()
    """Everybody's."""
    READ_FLOWS = auto()
    PUBLISH = auto()
    OPERATE = auto()
    APPROVE = auto()
    AUDIT = auto()
    ERASE = auto()
    DECODE = auto()
    METRICS = auto()


class Role(StrEnum):
    RUNNER = auto()
    AUTHOR = auto()
    OPERATOR = auto()
    APPROVER = auto()
    AUDITOR = auto()
    MONITOR = auto()
    ADMIN = auto()

    @classmethod
    def among(cls, names: Collection[str]) -> tuple["Role", ...]:
        return tuple(role for role in cls if role in names)


_READ = {Permission.READ_FLOWS, Permission.READ_RUNS}
GRANTS: dict[Role, set[Permission]] = {
    Role.RUNNER: {Permission.RUN},
    Role.AUTHOR: _READ | {Permission.PUBLISH, Permission.RUN, Permission.RUN_ANY_FLOW},
    Role.OPERATOR: _READ | {Permission.OPERATE, Permission.DECODE, Permission.METRICS},
    Role.APPROVER: _READ | {Permission.APPROVE},
    Role.AUDITOR: _READ | {Permission.AUDIT},
    Role.MONITOR: {Permission.METRICS},
    Role.ADMIN: set(Permission),
}


@dataclass(frozen=True)
class Principal:
    actor: str
    """`key:`, `oidc:` or `webhook:` and then a name, so that no two kinds can share one."""
    name: str
    """For people. It need not be unique."""
    roles: tuple[Role, ...]
    flows: tuple[str, ...] = ()
    """Those that it may start as a runner. `*` stands for any text."""

    @cached_property
    def permissions(self) -> frozenset[Permission]:
        return frozenset(permission for role in self.roles for permission in GRANTS[role])

    def may(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, *any_of: Permission) -> None:
        if self.permissions.isdisjoint(any_of):
            roles = " or ".join(f"`{role}`" for role in roles_with(*any_of))
            raise ApiError(403, "forbidden", f"This needs the role {roles}.")

    def may_start(self, flow: str) -> bool:
        is_granted = any(fnmatchcase(flow, pattern) for pattern in self.flows)
        return is_granted or self.may(Permission.RUN_ANY_FLOW)

    def require_flow(self, flow: str) -> None:
        if not self.may_start(flow):
            raise ApiError(403, "forbidden", f"You have not been granted the flow `{flow}`.")


LOCAL = Principal("local", "local", (Role.ADMIN,))
"""On loopback, with no sign-in, the caller is whoever has the machine."""


def unauthorized(detail: str) -> ApiError:
    return ApiError(401, "unauthorized", detail)


def roles_with(*any_of: Permission) -> list[Role]:
    return [role for role, granted in GRANTS.items() if granted.intersection(any_of)]


async def _principal(request: Request) -> Principal:
    principal: Principal = request.scope["user"]
    return principal


Calling = Annotated[Principal, Depends(_principal)]


@dataclass(frozen=True)
class Rule:
    """Every route has one. A server with sign-in does not start otherwise."""

    any_of: tuple[Permission, ...] = ()
    is_public: bool = False

    async def __call__(self, request: Request) -> None:
        if self.any_of:
            request.scope["user"].require(*self.any_of)


def needs(permission: Permission, *or_else: Permission) -> params.Depends:
    return params.Depends(Rule((permission, *or_else)))


SIGNED_IN = params.Depends(Rule())
PUBLIC = params.Depends(Rule(is_public=True))

import asyncio
import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from activities.http.adapter import HttpAdapter
from activities.http.config import HttpConfig
from dagdefs.calls import Call, Delivery, Effect
from tests.activities.backend import get, post
from tests.activities.calling import verdict

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def hang_up_after(data):
    def answer(request):
        request.transport.write(data)
        request.transport.close()
        return web.Response()

    return answer


async def test_calls_share_a_connection(http, backend):
    phone = http(keep_alive_ms=60_000)
    for _ in range(3):
        await phone.value(get())
    assert len({arrival.client_port for arrival in backend.arrivals}) == 1


async def test_a_connection_is_not_reused_past_keep_alive(http, backend):
    phone = http(keep_alive_ms=10)
    await phone.value(get())
    await asyncio.sleep(0.05)
    await phone.value(get())
    assert len({arrival.client_port for arrival in backend.arrivals}) == 2


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE", "POST"])
async def test_a_request_whose_answer_is_lost_is_not_sent_again(http, backend, method):
    phone = http(keep_alive_ms=60_000)
    await phone.value(get("/warm"))
    backend.answer = hang_up_after(b"")
    failure = await phone.failure({"method": method, "path": "/"})
    assert verdict(failure) == ("connection_error", Delivery.UNKNOWN, True)
    assert backend.requests == ["GET /warm", f"{method} /"]


async def test_a_post_avoids_a_connection_closed_before_the_event_loop_noticed():
    loop = asyncio.get_running_loop()

    async def serve_one():
        peer, _ = await loop.sock_accept(listener)
        await loop.sock_recv(peer, 4096)
        await loop.sock_sendall(peer, OK)
        return peer

    async def call_and_close():
        serving = asyncio.create_task(serve_one())
        value = await adapter.call(call)
        (await serving).close()  # With no turn of the loop between this and the next call.
        return value

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        adapter = HttpAdapter(HttpConfig(kind="http", base_url=url, keep_alive_ms=60_000))
        named = {"node_id": "n", "adapter": "A", "idempotency_key": "k"}
        call = Call(args=post(), effect=Effect.UNSAFE, timeout_ms=30_000, **named)
        assert [await call_and_close(), await call_and_close()] == ["ok", "ok"]
        await adapter.close()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (OK[:-1], "connection_error"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n", "connection_error"),
        (b"220 mail ready\r\n\r\n", "invalid_response"),
    ],
)
async def test_a_broken_answer_leaves_the_outcome_unknown(http, backend, data, code):
    backend.answer = hang_up_after(data)
    failure = await http().failure(post())
    assert (failure.code, failure.delivery) == (code, Delivery.UNKNOWN)


async def test_no_connection_is_refused_and_names_no_host(http, closed_port, caplog):
    failure = await http(base_url=f"http://127.0.0.1:{closed_port}").failure(post())
    assert verdict(failure) == ("connection_error", Delivery.REFUSED, True)
    assert failure.message == "Could not connect: connection refused."
    assert "127.0.0.1" not in caplog.text


@pytest.mark.parametrize(
    ("scheme", "timeout_ms", "delivery"),
    [("https", 50, Delivery.REFUSED), ("http", 1000, Delivery.UNKNOWN)],
    ids=["still shaking hands", "sent"],
)
async def test_a_timeout_knows_if_the_request_left(http, silent_port, scheme, timeout_ms, delivery):
    phone = http(base_url=f"{scheme}://127.0.0.1:{silent_port}")
    failure = await phone.failure(post(), timeout_ms=timeout_ms)
    assert verdict(failure) == ("timeout", delivery, True)


def certificate(name, key, issuer_key, *extensions):
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=test-ca"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    )
    for extension in (*extensions, *identifiers):
        builder = builder.add_extension(extension, critical=extension not in identifiers)
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@pytest.fixture
async def private_backend(serve, tmp_path):
    """Serves `localhost` under the authority in ca.pem."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    ca = certificate("test-ca", ca_key, ca_key, x509.BasicConstraints(True, 0), signs_certificates)
    own = certificate("b", key, ca_key, x509.SubjectAlternativeName([x509.DNSName("localhost")]))
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (tmp_path / "ca.pem").write_bytes(ca)
    (tmp_path / "own.pem").write_bytes(own + key.private_bytes(*pem, serialization.NoEncryption()))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "own.pem")
    return await serve(tls)


@pytest.fixture
def private(http, private_backend, tmp_path):
    url = f"https://localhost:{private_backend.port}"
    usual = {"base_url": url, "ca_file": str(tmp_path / "ca.pem"), "keep_alive_ms": 60_000}
    return lambda **entry: http(**usual | entry)


async def test_a_private_authority_is_trusted_and_its_connection_reused(private, private_backend):
    phone = private()
    assert [await phone.value(get()), await phone.value(get())] == ["ok", "ok"]
    assert len({arrival.client_port for arrival in private_backend.arrivals}) == 1


async def test_an_unknown_authority_or_another_host_is_refused(private, private_backend):
    for phone in (private(ca_file=None), private(base_url=private_backend.url)):
        failure = await phone.failure(post())
        assert (failure.code, failure.delivery) == ("connection_error", Delivery.REFUSED)
        assert "certificate" in failure.message
    assert private_backend.requests == []


async def test_a_missing_ca_file_is_named_as_the_cause(private, tmp_path):
    failure = await private(ca_file=str(tmp_path / "none.pem")).failure(post())
    assert verdict(failure) == ("adapter_misconfigured", Delivery.REFUSED, False)
    assert "ca_file" in failure.message


async def test_a_redirect_never_leaves_tls(private, private_backend, backend):
    private_backend.always(302, Location=backend.url)
    assert (await private(redirects="any_origin").failure(get())).code == "http_302"
    assert backend.requests == []

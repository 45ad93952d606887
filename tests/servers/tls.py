"""A TLS terminator on loopback, in front of a Temporal server, with certificates of its own."""

import asyncio
import contextlib
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import DataReceived, RequestReceived, ResponseReceived, TrailersReceived

SERVER_NAME = "temporal.test"
_PEM = serialization.Encoding.PEM
_PERMISSION_DENIED, _UNAUTHENTICATED = 7, 16


class Authority:
    def __init__(self, folder, name):
        self._folder = folder
        self._name = _named(name)
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.file, _ = self._write(name, self._key, x509.BasicConstraints(True, None))

    def issue(self, name):
        """Gives the files of a certificate and of its key."""
        key = ec.generate_private_key(ec.SECP256R1())
        return self._write(name, key, x509.SubjectAlternativeName([x509.DNSName(name)]))

    def _write(self, name, key, extension):
        now, day = datetime.now(UTC), timedelta(days=1)
        serial = x509.random_serial_number()
        unsigned = x509.CertificateBuilder(
            self._name, _named(name), key.public_key(), serial, now - day, now + day
        )
        signed = unsigned.add_extension(extension, False).sign(self._key, hashes.SHA256())
        certificate, secret = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        certificate.write_bytes(signed.public_bytes(_PEM))
        plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        secret.write_bytes(key.private_bytes(_PEM, *plain))
        return certificate, secret


def _named(name):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


@contextlib.asynccontextmanager
async def terminator(upstream, authority, clients=None, api_key=None):
    """Gives its address. With `clients`, an authority, it asks for a client's certificate.

    With `api_key` it acts as Temporal Cloud does: every call must bear the key, and the operator
    service is forbidden.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue(SERVER_NAME))
    context.set_alpn_protocols(["h2"])
    if clients:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(clients.file)
    writers = []

    async def relay(reader, writer):
        answers, onward = await asyncio.open_connection(*upstream.split(":"))
        writers.extend([writer, onward])
        gate = _Gate(api_key, writer, onward) if api_key else None
        await asyncio.gather(
            _pump(reader, gate.from_client if gate else onward.write, onward),
            _pump(answers, gate.from_server if gate else writer.write, writer),
        )

    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()


async def _pump(reader, send, writer):
    with contextlib.suppress(OSError, RuntimeError), contextlib.closing(writer):
        while data := await reader.read(65_536):
            send(data)


class _Gate:
    """Relays HTTP/2 stream by stream. Messages must fit the first flow-control window."""

    def __init__(self, api_key, to_client, to_server):
        self._bearer = f"Bearer {api_key}"
        self._client = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
        self._server = H2Connection(H2Configuration(client_side=True, header_encoding="utf-8"))
        self._writers = {self._client: to_client, self._server: to_server}
        self._refused = set()
        for side in self._writers:
            side.initiate_connection()

    def from_client(self, data):
        self._relay(self._client, self._server, data)

    def from_server(self, data):
        self._relay(self._server, self._client, data)

    def _relay(self, source, target, data):
        for event in source.receive_data(data):
            if isinstance(event, RequestReceived) and (status := self._refusal(event)):
                self._refuse(event.stream_id, status)
            elif isinstance(event, RequestReceived | ResponseReceived | TrailersReceived):
                target.send_headers(event.stream_id, event.headers, bool(event.stream_ended))
            elif isinstance(event, DataReceived):
                source.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                if event.stream_id not in self._refused:
                    target.send_data(event.stream_id, event.data, bool(event.stream_ended))
        for side, writer in self._writers.items():
            writer.write(side.data_to_send())

    def _refusal(self, request):
        headers = dict(request.headers)
        if headers[":path"] == "/grpc.health.v1.Health/Check":  # Temporal lets anybody ask.
            return None
        if headers.get("authorization") != self._bearer:
            return _UNAUTHENTICATED
        return _PERMISSION_DENIED if "OperatorService" in headers[":path"] else None

    def _refuse(self, stream_id, status):
        self._refused.add(stream_id)
        headers = {":status": "200", "content-type": "application/grpc"}
        headers |= {"grpc-status": str(status), "grpc-message": "Request unauthorized."}
        self._client.send_headers(stream_id, list(headers.items()), end_stream=True)

"""Mocks on loopback of what hands out credentials: STS, and the endpoint of a machine's own role."""

import json
import re
import shutil
import socketserver
import ssl
import subprocess
import sys
import threading
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl

import boto3

from harness.s3.proxy import Reply, S3Proxy


def signer_of(headers):
    """Gives the access key's id that signed a request."""
    return re.search(r"Credential=([^/]+)/", headers["Authorization"])[1]


def _in_an_hour():
    return (datetime.now(timezone.utc) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")


def _temporary_credentials(server):
    """MinIO makes them, so that it accepts them."""
    client = boto3.Session(server.key, server.secret, region_name="us-east-1").client(
        "sts", endpoint_url=server.endpoint
    )
    return client.assume_role(RoleArn="arn:aws:iam::000000000000:role/any", RoleSessionName="mock")["Credentials"]


def machine_role(server):
    """Gives a server for AWS_CONTAINER_CREDENTIALS_FULL_URI, whose credentials work."""
    given = _temporary_credentials(server)
    body = json.dumps(given | {"Token": given["SessionToken"], "Expiration": _in_an_hour()}).encode()
    endpoint = S3Proxy(port=None)
    endpoint.answer = lambda _: Reply(200, {"Content-Length": str(len(body))}, body)
    return endpoint


class MockSts:
    """The SDK reaches STS only on port 443, so this is an HTTPS proxy that answers its tunnels itself.

    `calls` has the signer and the fields of each request. `before_answer()` says whether to grant it.
    """

    def __init__(self, server, folder):
        self.calls = []
        self.before_answer = lambda: True
        self.credentials = _temporary_credentials(server)
        self._certificate, key = folder / "sts.pem", folder / "sts.key"
        openssl = shutil.which("openssl") or Path(sys.prefix).parent / "toolchain/bin/openssl"
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
        request += ["-addext", "subjectAltName=DNS:localhost"]
        subprocess.run([openssl, *request, "-keyout", key, "-out", self._certificate], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self._certificate, key)
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tunnel)
        self._server.daemon_threads = True
        self._server.sts = self
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def variables(self):
        return {
            "AWS_ENDPOINT_URL_STS": "localhost",
            "AWS_CA_BUNDLE": str(self._certificate),
            "https_proxy": f"http://127.0.0.1:{self._server.server_address[1]}",
            "no_proxy": "127.0.0.1",
        }

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response_only(200)
        self.end_headers()
        with self.server.sts.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Sts(inner, self.client_address, self.server)


class _Sts(BaseHTTPRequestHandler):
    def do_POST(self):
        sts = self.server.sts
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        sts.calls.append((signer_of(self.headers), fields))
        is_granted = sts.before_answer()
        given = "".join(
            f"<{key}>{value}</{key}>" for key, value in (sts.credentials | {"Expiration": _in_an_hour()}).items()
        )
        result = f"<AssumeRoleResult><Credentials>{given}</Credentials></AssumeRoleResult>"
        body = f"<AssumeRoleResponse>{result}</AssumeRoleResponse>" if is_granted else "<ErrorResponse/>"
        self.send_response_only(200 if is_granted else 403)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body.encode())

"""The proxy between a client and the tests' S3 server, which counts requests and makes them go wrong."""

from s3_proxy import Reply, S3Proxy

__all__ = ["Reply", "S3Proxy", "refusal"]


def refusal(status, code):
    body = f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode()
    return Reply(status, {"Content-Length": str(len(body))}, body)

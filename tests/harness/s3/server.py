"""The MinIO of the tests, which the first one that needs it starts."""

import functools

from minio_server import BUCKET, S3Server, keep_off_the_network

__all__ = ["BUCKET", "keep_off_the_network", "s3_server"]


@functools.cache
def s3_server():
    return S3Server()

import pytest

from harness.s3.proxy import S3Proxy


@pytest.fixture
def proxy(s3, monkeypatch, tmp_path):
    """Lakelet's requests go through it, and the cache starts empty in `tmp_path / "cache"`."""
    proxy = S3Proxy(s3.port)
    monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
    monkeypatch.setenv("LAKELET_S3_CACHE_FOLDER", str(tmp_path / "cache"))
    yield proxy
    proxy.close()

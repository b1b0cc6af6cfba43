"""Iceberg catalogs of three kinds, each of whose calls can be made to go wrong. The servers are mocks on loopback."""

import json
from contextlib import contextmanager
from unittest import mock

from pyiceberg.catalog.glue import GlueCatalog
from pyiceberg.catalog.rest import CreateTableRequest, RestCatalog
from pyiceberg.exceptions import CommitFailedException, NamespaceAlreadyExistsError, NoSuchTableError
from pyiceberg.table import CommitTableRequest

from harness.s3.proxy import Reply, S3Proxy
from scratch_iceberg import open_catalog


class Wire:
    """Lies between a client and its catalog.

    `carry(call, is_commit)` gives the client's reply, or None to hang up. `call()` applies the request and gives the
    catalog's reply. `conflict` is the reply that refuses a commit.
    """

    def __init__(self, conflict):
        self.conflict = conflict
        self.mend()

    def mend(self):
        self.carry = lambda call, is_commit: call()


def _json_reply(status, value):
    body = value if isinstance(value, bytes) else json.dumps(value).encode()
    return Reply(status, {"Content-Length": str(len(body))}, body)


@contextmanager
def _serving(answer):
    server = S3Proxy(port=None)
    server.answer = answer
    try:
        yield server.endpoint
    finally:
        server.close()


class _Glue:
    def __init__(self):
        self._databases, self._tables = set(), {}

    def apply(self, action, body):
        if action == "CreateDatabase":
            is_new = body["DatabaseInput"]["Name"] not in self._databases
            self._databases.add(body["DatabaseInput"]["Name"])
            return _json_reply(200, {}) if is_new else self.error("AlreadyExists")
        if action == "GetDatabase":
            is_there = body["Name"] in self._databases
            return _json_reply(200, {"Database": body}) if is_there else self.error("EntityNotFound")
        name = (body["DatabaseName"], body.get("TableInput", body)["Name"])
        table = self._tables.get(name)
        if action == "GetTable":
            return _json_reply(200, {"Table": table}) if table else self.error("EntityNotFound")
        if table and action == "CreateTable":
            return self.error("AlreadyExists")
        if table and table["VersionId"] != body["VersionId"]:
            return self.error("ConcurrentModification")
        version = int(table["VersionId"]) + 1 if table else 0
        self._tables[name] = {**body["TableInput"], "DatabaseName": name[0], "VersionId": str(version)}
        return _json_reply(200, {})

    @staticmethod
    def error(kind):
        return _json_reply(400, {"__type": f"{kind}Exception"})


@contextmanager
def glue_catalog(folder):
    """boto3 repeats a request that gets no reply, here without its pause."""
    glue, wire = _Glue(), Wire(_Glue.error("ConcurrentModification"))

    def answer(request):
        action = request.headers["X-Amz-Target"].removeprefix("AWSGlue.")
        is_commit = action in ("CreateTable", "UpdateTable")
        wire.conflict = glue.error("AlreadyExists" if action == "CreateTable" else "ConcurrentModification")
        return wire.carry(lambda: glue.apply(action, json.loads(request.body)), is_commit)

    no_pause = mock.patch("botocore.retries.standard.ExponentialBackoff.delay_amount", return_value=0.001)
    with _serving(answer) as endpoint, no_pause:
        settings = {"endpoint": endpoint, "region": "us-east-1", "access-key-id": "a", "secret-access-key": "b"}
        properties = {f"glue.{name}": value for name, value in settings.items()}
        yield GlueCatalog("glue", warehouse=f"file://{folder}/tables", **properties), wire


def _rest_error(status):
    return _json_reply(status, {"error": {"message": "refused", "type": "Refusal", "code": status}})


def _rest_table(table):
    metadata = json.loads(table.metadata.model_dump_json())
    return _json_reply(200, {"metadata-location": table.metadata_location, "metadata": metadata})


def _apply_rest(store, request):
    match request.method, request.path.partition("?")[0].split("/")[2:]:
        case "GET", ["config"]:
            return _json_reply(200, {"defaults": {}, "overrides": {}})
        case "POST", ["namespaces"]:
            store.create_namespace(tuple(json.loads(request.body)["namespace"]))
            return _json_reply(200, request.body)
        case "GET", ["namespaces", namespace]:
            is_there = store.namespace_exists(namespace)
            return _json_reply(200, {"namespace": [namespace], "properties": {}}) if is_there else _rest_error(404)
        case "POST", ["namespaces", namespace, "tables"]:
            body = json.loads(request.body)
            staged = CreateTableRequest.model_validate({"location": None, **body})
            return _rest_table(store.create_table_transaction((namespace, staged.name), staged.table_schema)._table)
        case "GET", ["namespaces", namespace, "tables", name]:
            return _rest_table(store.load_table((namespace, name)))
        case "POST", ["namespaces", namespace, "tables", name]:
            commit = CommitTableRequest.model_validate_json(request.body)
            named = mock.Mock(**{"name.return_value": (namespace, name)})
            return _rest_table(store.commit_table(named, commit.requirements, commit.updates))
    return _rest_error(400)


@contextmanager
def rest_catalog(folder):
    """The server keeps its tables in a SQL catalog."""
    wire = Wire(_rest_error(409))

    def apply(request):
        try:
            return _apply_rest(store, request)
        except NoSuchTableError:
            return _rest_error(404)
        except (CommitFailedException, NamespaceAlreadyExistsError):
            return _rest_error(409)

    def answer(request):
        return wire.carry(lambda: apply(request), request.method == "POST" and "/tables/" in request.path)

    with open_catalog(folder) as store, _serving(answer) as endpoint:
        yield RestCatalog("rest", uri=endpoint), wire


@contextmanager
def sql_catalog(folder):
    """A reply is what a method returns or raises."""
    wire = Wire(CommitFailedException("refused"))

    def over_the_wire(name):
        def method(*arguments, **options):
            def call():
                try:
                    return [getattr(store, name)(*arguments, **options)]
                except Exception as error:
                    return error

            reply = wire.carry(call, name == "commit_table") or ConnectionError("the database hung up")
            if isinstance(reply, Exception):
                raise reply
            if name == "load_table":
                reply[0].catalog = client
            return reply[0]

        return method

    with open_catalog(folder) as store, open_catalog(folder) as client:
        for name in ("create_namespace", "namespace_exists", "load_table", "commit_table"):
            setattr(client, name, over_the_wire(name))
        yield client, wire

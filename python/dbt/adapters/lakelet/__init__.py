"""The dbt adapter of the type `lakelet`. docs/dbt.md is its manual."""

from dbt.adapters.base import AdapterPlugin

from dbt.adapters.lakelet.adapter import LakeletAdapter
from dbt.adapters.lakelet.credentials import LakeletCredentials
from dbt.adapters.lakelet.dialect import dispatch_to_duckdb_macros
from dbt.include.lakelet import PACKAGE_PATH

Plugin = AdapterPlugin(adapter=LakeletAdapter, credentials=LakeletCredentials, include_path=PACKAGE_PATH)

dispatch_to_duckdb_macros()

"""dbt reads an adapter's version from a module of this name."""

import lakelet

version = lakelet.__version__

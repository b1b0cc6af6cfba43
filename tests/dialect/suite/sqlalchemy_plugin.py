"""SQLAlchemy's own pytest plugin, which takes over a whole run, and the skips that it has no requirement for."""

from fnmatch import fnmatchcase

import pytest

pytest.register_assert_rewrite("sqlalchemy.testing.assertions")

from sqlalchemy.testing.plugin.pytestplugin import *  # noqa: E402, F403


@pytest.fixture(autouse=True)
def leave_out(request):
    from lake_requirements import LEFT_OUT

    for reason, tests in LEFT_OUT.items():
        if any(request.node.originalname == one or fnmatchcase(request.node.name, one) for one in tests.split()):
            pytest.skip(reason)

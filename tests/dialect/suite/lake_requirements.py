"""What SQLAlchemy's suite may expect of a lake, where that differs from the suite's defaults."""

from sqlalchemy.testing import exclusions
from sqlalchemy.testing.requirements import SuiteRequirements

SUPPORTED = """
    array_type autocommit check_constraint_reflection comment_reflection comment_reflection_full_unicode
    create_or_replace_view create_table_as create_temp_table_as ctes ctes_with_update_delete ctes_with_values
    date_historic datetime_historic datetime_interval datetime_literals datetime_timezone datetime_timezone_historic
    delete_from expression_server_defaults fetch_expression fetch_first fetch_no_order_by
    float_or_double_precision_behaves_generically has_temp_table index_ddl_if_exists infinity_floats
    inline_check_constraint_reflection
    isolation_level json_type legacy_unconditional_json_extract materialized_views nvarchar_types percent_schema_names
    precision_numerics_many_significant_digits precision_numerics_retains_significant_digits regexp_match regexp_replace
    schema_create_delete server_defaults skip_autocommit_rollback supports_bitwise_and supports_bitwise_not
    supports_bitwise_or supports_bitwise_shift supports_bitwise_xor supports_distinct_on table_ddl_if_exists
    table_value_constructor temp_table_comment_reflection temp_table_names temporary_views time_timezone
    timestamp_microseconds tuple_in unicode_ddl update_from uuid_data_type views window_functions window_range
    window_range_non_numeric window_range_numeric
"""
LACKING = {
    "a lake has no foreign keys": "foreign_key_constraint_reflection",
    "a lake keeps no names of constraints": "unique_constraint_reflection",
    "a lake has no sequences": "autoincrement_insert",
    "a fraction in JSON is read as a DOUBLE": "cast_precision_numerics_many_significant_digits",
}
# The suite has no requirement that would leave out just these. Each is a test's name, or a pattern for its cases.
LEFT_OUT = {
    "a view has no indexes": """
        test_get_multi_indexes*Kind.ANY*Scope.[AD]* test_get_multi_indexes*MATERIALIZED_VIEW*Scope.[AD]*""",
    "a lake has no sequences": """
        test_autoclose_on_insert_implicit_returning test_autoincrement_with_identity test_empty_insert
        test_empty_insert_multiple test_insert_from_select_autoinc test_insert_from_select_autoinc_no_rows""",
    "a lake has one isolation level": "test_dialect_user_setting_is_restored",
    "a lake keeps no length of text": "test_reflect_table_temp_table test_string_length_reflection",
    "a lake keeps no names of constraints": """
        test_check_constraint_inline test_check_constraint_mixed test_check_constraint_parenthesized_expressions
        test_check_constraint_standalone test_get_multi_check_constraints""",
    "a quotient of decimals is a DOUBLE": "test_truediv_divisor*numeric_many_decimals*",
    "they expect an order of rows that they do not ask for": "test_window_range test_window_range_numeric",
}


class Requirements(SuiteRequirements):
    def get_order_by_collation(self, config):
        return "nocase"

    def get_isolation_levels(self, config):
        return {"default": "SNAPSHOT", "supported": ["AUTOCOMMIT", "SNAPSHOT"]}


for name in SUPPORTED.split():
    setattr(Requirements, name, property(lambda self: exclusions.open()))
for reason, name in LACKING.items():
    setattr(Requirements, name, property(lambda self, reason=reason: exclusions.closed(reason)))

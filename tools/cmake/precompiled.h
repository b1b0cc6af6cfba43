// The library headers that many files include.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <deque>
#include <duckdb.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator.hpp>
#include <duckdb/planner/table_filter.hpp>
#include <filesystem>
#include <future>
#include <nlohmann/json.hpp>
#include <ranges>
#include <span>
#include <variant>

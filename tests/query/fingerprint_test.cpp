#include "query/fingerprint.h"

#include <gtest/gtest.h>

namespace lakelet {
namespace {

using TextPairs = std::vector<std::pair<std::string, std::string>>;

TEST(QueryFingerprint, IgnoresHowAStatementIsWritten) {
  const TextPairs pairs{
      {"SELECT a, sum(b) FROM t GROUP BY a",
       "-- totals\nselect a,SUM (b)/* of /* all */ */from t\n\tgroup by a; -- end"},
      {"SELECT 'a -- b', \"c /* d\" FROM t", "select 'a -- b'--x\n,\"c /* d\"/**/from t;"},
      {"SELECT a<-1, a::INT, b::DECIMAL(9,2) FROM t", "SELECT a < - 1 , a :: int, b::decimal( 9, 2 ) FROM t"},
      {"SELECT a::JSON AS j, a::Mood[] AS m FROM t", "SELECT a::json AS j, a::mood[] AS m FROM t"},
      {"FROM t WHERE d > CURRENT_DATE - INTERVAL 1 DAY", "from t where d > current_date - interval 1 day"},
      {"FROM t WHERE a NOT IN (1) AND b IS NOT NULL AND TRUE ORDER BY a NULLS FIRST",
       "from t where a not/**/in(1) and b is not null and true order by a nulls\nfirst"},
      {"SELECT ROW_NUMBER() OVER (ORDER BY a), COALESCE(a, 1), COUNT(*), EXTRACT(YEAR FROM d) FROM t",
       "select row_number() over (order by a), coalesce(a, 1), count(*), extract(year from d) from t"},
      {"SELECT\u00a01 AS a", "SELECT 1 AS a"},
      {"PIVOT t ON a USING sum(b)", "pivot t on a using SUM(b) -- wide"},
      {"CREATE MACRO cents(x, y := 2) AS ROUND(x * 100)", "create macro cents(x,y:=2) as /* whole */ round(x*100);"},
      {"CREATE MACRO few(n) AS TABLE FROM t LIMIT n", "create macro few(n) as table\nfrom t limit n"},
      {"CREATE TYPE mood AS ENUM ('a', 'b')", "create type mood as enum('a','b');"},
      {"CREATE TYPE pair AS STRUCT(a INT, b JSON)", "create type pair as struct(a int, b json)"},
  };
  for (const auto& [a, b] : pairs) EXPECT_EQ(query_fingerprint(a), query_fingerprint(b)) << a;
}

TEST(QueryFingerprint, TellsApartWhatCouldGiveOtherValuesOrNames) {
  const TextPairs pairs{
      {"SELECT 1 AS a", "SELECT 1 AS A"},
      {"SELECT 1 AS year", "SELECT 1 AS YEAR"},
      {"SELECT 1 AS from", "SELECT 1 AS FROM"},
      {"SELECT a + 1 FROM t", "SELECT A + 1 FROM t"},
      {"SELECT {key: 1} AS s", "SELECT {KEY: 1} AS s"},
      {"SELECT s::STRUCT(a INT) AS s FROM t", "SELECT s::STRUCT(A INT) AS s FROM t"},
      {"SELECT struct_pack(current_date) AS s", "SELECT struct_pack(CURRENT_DATE) AS s"},
      {"SELECT a::json FROM t", "SELECT a::JSON FROM t"},
      {"SELECT (SELECT a::json AS j) FROM t", "SELECT (SELECT a::JSON AS j) FROM t"},
      {"SELECT * RENAME (a AS b) FROM t", "SELECT * RENAME (a AS B) FROM t"},
      {"FROM t AS u(a)", "FROM t AS u(A)"},
      {"SELECT 1e0 AS a", "SELECT 1.0 AS a"},
      {"SELECT 1.0 AS a", "SELECT 1.00 AS a"},
      {"SELECT 'a' AS a", "SELECT 'A' AS a"},
      {"SELECT 'a b' AS a", "SELECT 'a  b' AS a"},
      {"SELECT $$a -- b$$ AS a", "SELECT $$a -- c$$ AS a"},
      {"SELECT E'a\\n' AS a", "SELECT 'a\\n' AS a"},
      {"SELECT \"a b\" FROM t", "SELECT \"a c\" FROM t"},
      {"SELECT 1 -- a\n+ 1 AS a", "SELECT 1 -- a + 1 AS a"},
      {"FROM t USING SAMPLE 5 (reservoir, 1)", "FROM t USING SAMPLE 5 (reservoir, 2)"},
      {"PIVOT t ON a IN (SELECT 'x') USING sum(b)", "PIVOT t ON a IN (SELECT 'X') USING sum(b)"},
      {"UNPIVOT t ON a, b INTO NAME n VALUE v", "UNPIVOT t ON a, b INTO NAME N VALUE v"},
      {"CREATE MACRO m(x := 'a') AS x", "CREATE MACRO m(x := 'A') AS x"},
      {"CREATE MACRO m() AS 'a', (x) AS 'b'", "CREATE MACRO m() AS 'a', (x) AS 'B'"},
      {"CREATE TYPE mood AS ENUM ('a')", "CREATE TYPE mood AS ENUM ('A')"},
      {"CREATE TYPE mood AS ENUM (SELECT 'a')", "CREATE TYPE mood AS ENUM (SELECT 'A')"},
      {"SELECT 'a", "SELECT 'b"},
      {"", "SELECT 1; SELECT 2"},
  };
  for (const auto& [a, b] : pairs) EXPECT_NE(query_fingerprint(a), query_fingerprint(b)) << a;
}

}  // namespace
}  // namespace lakelet

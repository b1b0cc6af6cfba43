// What happens to a view that is wrong, or from another engine. Only the internals can make one.
#include <gmock/gmock.h>

#include "commands/refresh.h"
#include "scratch_lake.h"
#include "table/row_difference.h"
#include "views/inspection.h"

namespace lakelet {
namespace {

class WrongViewTest : public testing::Test {
 protected:
  WrongViewTest() {
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS SELECT n + 1 AS m FROM t");
  }

  /// Replaces the view's rows. By default, its one row 2 becomes 7.
  void tamper(const std::string& values = "(7)") const {
    Session session(lake.database);
    const BufferedRows rows = session.connection().execute({"FROM v WHERE false UNION ALL VALUES " + values});
    ChangeWriter writer(session.workspace(), session.transaction().write_target("v"));
    RowDifference difference(session.workspace(), writer);
    difference.replace_all();
    for (DataChunk& chunk : rows.rows->Chunks()) difference.add(chunk);
    difference.finish();
    session.writable_transaction().write(writer);
    session.publish("tamper");
  }

  std::string wrong_rows() const {
    const SnapshotPtr head = lake.database->log().head();
    const Comparison comparison = compare_with_query(lake.database, *head, head->at("v"));
    if (!comparison.wrong_rows) return comparison.skipped.value_or("");
    std::string text;
    for (const auto& row : comparison.wrong_rows->rows->Rows())
      text +=
          row.GetValue(0).ToString() + ":" + row.GetValue(comparison.wrong_rows->fields.size() - 1).ToString() + " ";
    return text;
  }

  ViewReport refresh_view(bool full) const {
    Session session(lake.database);
    const Report report = refresh(session, {.options = {.full = full}});
    session.publish("refresh");
    return report.view("v");
  }

  ScratchFolder folder;
  ScratchLake lake{folder};
};

TEST_F(WrongViewTest, VerifyShowsTheRowsAndAFullRefreshMendsThem) {
  EXPECT_EQ(wrong_rows(), "");
  tamper();
  EXPECT_EQ(wrong_rows(), "2:-1 7:1 ");
  refresh_view(true);
  EXPECT_EQ(wrong_rows(), "");
}

TEST_F(WrongViewTest, VerifyTellsTiesFromWrongRows) {
  struct Case {
    std::string query;
    std::vector<std::string> right;
    std::vector<std::string> wrong;
  };
  lake.sql("CREATE TABLE u AS FROM (VALUES (1, 10), (1, 20), (2, 30)) v(k, x)");
  const std::vector<Case> cases{
      {"SELECT x, row_number() OVER (ORDER BY k) FROM u",
       {"(10, 1), (20, 2), (30, 3)", "(10, 2), (20, 1), (30, 3)"},
       {"(10, 1), (20, 1), (30, 3)", "(10, 1), (10, 2), (30, 3)", "(10, 3), (20, 2), (30, 1)", "(10, 1), (30, 3)"}},
      {"SELECT x FROM u QUALIFY row_number() OVER (ORDER BY k) = 1", {"(10)", "(20)"}, {"(30)", "(10), (20)"}},
      {"SELECT DISTINCT ON (k) x FROM u", {"(10), (30)", "(20), (30)"}, {"(30)", "(10), (20)", "(10), (20), (30)"}},
      {"SELECT x FROM u ORDER BY k DESC LIMIT 2", {"(30), (10)", "(30), (20)"}, {"(10), (20)", "(30), (30)", "(30)"}},
      {"SELECT arg_min(x, k) + 1 FROM u", {"(11)", "(21)"}, {"(31)", "(16)", "(NULL)", "(11), (21)"}},
      {"SELECT k, any_value(x) FROM u GROUP BY k", {"(1, 10), (2, 30)", "(1, 20), (2, 30)"}, {"(1, 30), (2, 30)"}},
      {"SELECT list(x) FROM u", {"([30, 10, 20])"}, {"([10, 20])", "([10, 20, 20])"}},
      {"SELECT string_agg(x) FROM u", {"('30,10,20')"}, {"('10,20')", "('10,20,40')"}},
      {"SELECT string_agg(x || ' ' || k, ', ') FROM u", {"('30 2, 10 1, 20 1')"}, {"('30 1, 10 2, 20 1')"}},
      {"SELECT string_agg(x, ' and ') FROM u", {"('30 and 10 and 20')"}, {"('30 and 10 and 10')"}},
      {"SELECT string_agg(DISTINCT k) FROM u", {"('2,1')", "('1,2')"}, {"('1,1,2')", "('1')"}},
      {"SELECT coalesce(string_agg(x) FILTER (k = 1), '') FROM u", {"('20,10')"}, {"('21,00')", "('')"}},
      {"SELECT json_group_array(x) FROM u", {"('[30,10,20]'::JSON)"}, {"('[30,10]'::JSON)", "('[30,10,21]'::JSON)"}},
      {"SELECT json_group_object(x, k) FROM u",
       {R"(('{"30":2,"10":1,"20":1}'::JSON))"},
       {R"(('{"30":1,"10":2,"20":1}'::JSON))"}},
      {"SELECT array_to_string(list(x), '-') FROM u", {"('30-10-20')"}, {"('30-10')"}},
      {"SELECT list_transform(list(x), lambda y: y + 1) FROM u", {"([31, 11, 21])"}, {"([31, 11, 20])"}},
      {"SELECT length(string_agg(x)), list(x) IS NULL FROM u", {}, {"(7, false)", "(8, true)"}},
      {"SELECT unnest(list(x)) FROM u", {}, {"(10), (20)", "(10), (20), (31)"}},
      {"SELECT string_agg(x) OVER () FROM u",
       {"('30,20,10'), ('30,20,10'), ('30,20,10')"},
       {"('32,00,10'), ('32,00,10'), ('32,00,10')"}},
      {"SELECT list(x) FROM (FROM u ORDER BY x DESC)", {"([30, 20, 10])"}, {"([10, 20, 30])"}},
      {"SELECT list(x) FROM (FROM u ORDER BY k DESC)", {"([30, 20, 10])", "([30, 10, 20])"}, {"([30, 10])"}},
      {"SELECT list(x) OVER () FROM (FROM u ORDER BY x DESC LIMIT 2)", {}, {"([20, 30]), ([20, 30])"}},
      {"WITH o AS MATERIALIZED (FROM u ORDER BY x DESC) SELECT list(x), (SELECT min(x) FROM o) FROM o",
       {},
       {"([10, 20, 30], 10)"}},
      {"SELECT list(x) FROM t JOIN (FROM u ORDER BY x DESC) ON n <= k", {"([30, 20, 10])"}, {"([10, 20, 30])"}},
      {"SELECT list(x) FROM (SELECT x, rank() OVER (ORDER BY x DESC) FROM u)", {}, {"([10, 20, 30])"}},
      {"SELECT list(x) FROM (SELECT 5 AS x UNION ALL SELECT unnest([n, 3]) FROM t)", {"([5, 1, 3])"}, {"([1, 5, 3])"}},
      {"SELECT ARRAY(VALUES (5), (n)) FROM t", {"([5, 1])"}, {"([1, 5])"}},
      {"SELECT list(x) FROM t, range(n + 2, 0, -1) r(x)", {"([3, 2, 1])"}, {"([2, 3, 1])"}},
      {"SELECT list(y) FROM (SELECT k, unnest([x, k]) AS y FROM u) GROUP BY k",
       {"([10, 1, 20, 1]), ([30, 2])", "([20, 1, 10, 1]), ([30, 2])"},
       {"([10, 1, 20, 1]), ([2, 30])"}},
      {"SELECT x, lag(x) OVER (ORDER BY k) FROM u",
       {"(10, NULL), (20, 10), (30, 20)", "(20, NULL), (10, 20), (30, 10)"},
       {"(10, NULL), (20, 10), (30, NULL)", "(10, 30), (20, 10), (30, 20)"}},
      {"SELECT x, sum(x) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING) FROM u",
       {"(10, 10), (20, 30), (30, 60)", "(20, 20), (10, 30), (30, 60)"},
       {"(10, 10), (20, 30), (30, 61)", "(10, 10), (21, 30), (30, 60)"}},
      {"SELECT x FROM t ASOF JOIN u ON n >= k", {"(10)", "(20)"}, {"(30)", "(10), (20)"}},
  };
  for (const auto& [query, right, wrong] : cases) {
    lake.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS " + query);
    for (const std::string& values : right) {
      tamper(values);
      EXPECT_EQ(wrong_rows(), "") << query << ": " << values;
    }
    for (const std::string& values : wrong) {
      tamper(values);
      EXPECT_THAT(wrong_rows(), testing::HasSubstr(":")) << query << ": " << values;
    }
  }
}

TEST_F(WrongViewTest, VerifyShowsOnlyTheRowsThatTiesDoNotExplain) {
  lake.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT x, row_number() OVER (ORDER BY x // 2) FROM range(3) r(x)");
  for (const std::string tied : {"(0, 1), (1, 2)", "(0, 2), (1, 1)"}) {
    tamper(tied + ", (2, 3), (9, 9)");
    EXPECT_EQ(wrong_rows(), "9:1 ");
  }
}

TEST_F(WrongViewTest, ANegativeCountIsAnError) {
  tamper();
  lake.sql("DELETE FROM t");
  EXPECT_THAT([&] { refresh_view(false); }, testing::ThrowsMessage<LakeletError>(testing::HasSubstr("does not hold")));
}

TEST_F(WrongViewTest, StateFromAnotherEngineIsBuiltAgain) {
  Session session(lake.database);
  View view = *session.snapshot().at("v").view;
  ViewDefinition definition = *view.definition;
  definition.engine = "0";
  view.definition = std::make_shared<const ViewDefinition>(definition);
  session.writable_transaction().set_view("v", view);
  session.publish("downgrade");

  const ViewReport report = refresh_view(false);
  EXPECT_EQ(report.mode, RefreshMode::full);
  EXPECT_EQ(report.reason, "another release of Lakelet planned it");
  lake.sql("INSERT INTO t VALUES (5)");
  EXPECT_EQ(refresh_view(false).mode, RefreshMode::incremental);
}

}  // namespace
}  // namespace lakelet

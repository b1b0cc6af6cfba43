// What happens to a view that is wrong, or from another engine. Only the internals can make one.
#include <gmock/gmock.h>

#include "pipeline/inspection.h"
#include "pipeline/refresh.h"
#include "scratch_lake.h"
#include "table/row_difference.h"

namespace lakelet {
namespace {

class WrongViewTest : public testing::Test {
 protected:
  WrongViewTest() {
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS SELECT n + 1 AS m FROM t");
  }

  /// Replaces the view's row, 2, by 7.
  void tamper() const {
    Session session(lake.database);
    ChangeWriter writer(session.workspace(), session.transaction().write_target("v"));
    RowDifference difference(session.workspace(), writer);
    OwnedChunk row({LogicalType::INTEGER});
    row.SetValue(0, 0, duckdb::Value(7));
    row.SetCardinality(1);
    difference.replace_all();
    difference.add(row);
    difference.finish();
    session.writable_transaction().write(writer);
    session.publish("tamper");
  }

  std::string wrong_rows() const {
    const SnapshotPtr head = lake.database->log().head();
    const BufferedRows wrong = find_wrong_rows(lake.database, *head, head->at("v"));
    std::string text;
    for (const auto& row : wrong.rows->Rows())
      text += row.GetValue(0).ToString() + ":" + row.GetValue(1).ToString() + " ";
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

  EXPECT_EQ(refresh_view(false).reason, "another release of Lakelet planned it");
  lake.sql("INSERT INTO t VALUES (5)");
  EXPECT_EQ(refresh_view(false).mode, RefreshMode::incremental);
}

}  // namespace
}  // namespace lakelet

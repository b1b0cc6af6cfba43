// A view whose caller has proof that it is empty.
#include <gtest/gtest.h>

#include "scratch_lake.h"
#include "views/view_refresh.h"

namespace lakelet {
namespace {

class AcceptedView : public testing::Test {
 protected:
  AcceptedView() { lake_.sql("CREATE TABLE t AS SELECT range AS id FROM range(100)"); }

  template <class Work>
  ViewReport commit(const std::string& query, Work work) {
    Session session(lake_.database);
    const CheckRole role{"its rule", {"t"}};
    const ViewReport report = work(session, {"v", {.query = query, .time_zone = "UTC", .check = role}});
    session.publish("refresh");
    return report;
  }
  ViewReport accept(const std::string& query) {
    return commit(query, [](Session& session, const ViewSpecification& view) {
      return accept_as_empty(session, view, Timestamp());
    });
  }
  ViewReport refresh(const std::string& query) {
    return commit(query, [](Session& session, const ViewSpecification& view) {
      return refresh_view(session, view, Timestamp(), false);
    });
  }

  ScratchFolder folder_;
  ScratchLake lake_{folder_};
};

TEST_F(AcceptedView, GoesOnIncrementallyIfItHasNoState) {
  const std::string query = "FROM t WHERE id < 0";
  EXPECT_EQ(accept(query).rows_read, 0);
  lake_.sql("INSERT INTO t VALUES (100), (101)");
  accept(query);
  const Version version = lake_.version();
  accept(query);
  EXPECT_EQ(lake_.version(), version);

  lake_.sql("INSERT INTO t VALUES (-1)");
  const ViewReport report = refresh(query);
  EXPECT_EQ(report.mode, RefreshMode::incremental);
  EXPECT_EQ(report.rows_read, 1);
  EXPECT_EQ(report.inserted, 1);
}

TEST_F(AcceptedView, IsRebuiltIfItsStateFellBehind) {
  const std::string query = "SELECT id FROM t GROUP BY id HAVING count(*) > 1";
  refresh(query);
  accept(query);
  lake_.sql("INSERT INTO t VALUES (100)");
  EXPECT_EQ(refresh(query).mode, RefreshMode::incremental);

  lake_.sql("INSERT INTO t VALUES (101)");
  accept(query);
  EXPECT_EQ(refresh(query).mode, RefreshMode::unchanged);
  lake_.sql("INSERT INTO t VALUES (101)");
  const ViewReport report = refresh(query);
  EXPECT_EQ(report.reason, "its state was not kept up to date");
  EXPECT_EQ(report.inserted, 1);
}

}  // namespace
}  // namespace lakelet

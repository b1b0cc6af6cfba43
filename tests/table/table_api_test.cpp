// The names of a table's C++ API that the Python package does not call.
#include <gtest/gtest.h>

#include "lakelet/lakelet.h"
#include "scratch_folder.h"

namespace lakelet {
namespace {

TEST(TableApi, AColumnOfTheBlobTypeKeepsItsPayload) {
  const ScratchFolder folder;
  Lake lake = open(folder.path());
  lake.sql("CREATE TABLE docs (body " + blob_type() + ")");
  std::string_view rest = "payload";
  Blob blob = lake.table("docs").write_blob("text/plain", 100, [&](char* buffer, std::size_t size) {
    const std::size_t count = rest.copy(buffer, size);
    rest.remove_prefix(count);
    return count;
  });
  lake.sql("INSERT INTO docs VALUES (row(?, ?, ?, ?))",
           {blob.blob_key, static_cast<std::int64_t>(blob.size), blob.media_type, blob.digest});
  blob.lease.reset();
  lake.garbage_collect({.grace_period = std::chrono::seconds(0)});
  std::string payload(100, ' ');
  payload.resize(lake.table("docs").read_blob(blob).read(payload.data(), payload.size()));
  EXPECT_EQ(payload, "payload");
}

TEST(TableApi, MaintenanceCanBePolledUntilItHasCommitted) {
  const ScratchFolder folder;
  Lake lake = open(folder.path());
  lake.sql("CREATE TABLE t AS SELECT range AS n FROM range(1000)");
  lake.sql("DELETE FROM t WHERE n % 2 = 0");
  const Version before = lake.version();
  const MaintenanceTask task = lake.table("t").maintain().value();
  while (!task.wait_for(std::chrono::microseconds(100))) continue;
  const Version after = lake.version();
  EXPECT_TRUE(task.wait_for(std::chrono::microseconds(0)));
  const std::vector<Version> committed = task.result();
  ASSERT_FALSE(committed.empty());
  EXPECT_EQ(committed.front(), before + 1);
  EXPECT_EQ(committed.back(), after);
}

}  // namespace
}  // namespace lakelet

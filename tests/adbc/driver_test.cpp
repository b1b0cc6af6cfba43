// Calls the driver as a manager written in C does, where Python's manager would not get to.
#include "adbc/driver.h"

#include <gmock/gmock.h>

#include <thread>

#include "adbc/streams.h"
#include "lakelet/error.h"
#include "scratch_folder.h"

namespace lakelet::adbc {
namespace {

class AdbcDriverTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(AdbcDriverInit(ADBC_VERSION_1_1_0, &driver, nullptr), ADBC_STATUS_OK);
    driver.DatabaseNew(&database, nullptr);
    driver.DatabaseSetOption(&database, "uri", (folder.path() / "lake").c_str(), nullptr);
    // The callers' threads do all of DuckDB's work, since TSan cannot see how its own threads are given their tasks.
    driver.DatabaseSetOption(&database, "lakelet.threads", "1", nullptr);
    ASSERT_EQ(driver.DatabaseInit(&database, nullptr), ADBC_STATUS_OK);
    connection = connect();
  }

  void TearDown() override {
    if (error.release != nullptr) error.release(&error);
    driver.ConnectionRelease(&connection, nullptr);
    driver.DatabaseRelease(&database, nullptr);
  }

  AdbcConnection connect() {
    AdbcConnection made{};
    driver.ConnectionNew(&made, nullptr);
    EXPECT_EQ(driver.ConnectionInit(&made, &database, nullptr), ADBC_STATUS_OK);
    return made;
  }

  AdbcStatusCode execute(AdbcConnection& on, const char* text, ArrowStream* rows = nullptr,
                         AdbcError* failure = nullptr) const {
    AdbcStatement statement{};
    driver.StatementNew(&on, &statement, nullptr);
    driver.StatementSetSqlQuery(&statement, text, nullptr);
    const AdbcStatusCode status =
        driver.StatementExecuteQuery(&statement, rows != nullptr ? rows->get() : nullptr, nullptr, failure);
    driver.StatementRelease(&statement, nullptr);
    return status;
  }

  static std::int64_t count_rows(ArrowStream& rows) {
    std::int64_t count = 0;
    for (UniqueArray batch = next_batch(rows); batch->release != nullptr; batch = next_batch(rows))
      count += batch->length;
    return count;
  }

  ScratchFolder folder;
  AdbcDriver driver{};
  AdbcDatabase database{};
  AdbcConnection connection{};
  AdbcError error = ADBC_ERROR_INIT;
};

using AdbcConcurrency = AdbcDriverTest;

TEST_F(AdbcDriverTest, WritesNothingPastTheStructsOfVersionOne) {
  AdbcDriver old{};
  EXPECT_EQ(AdbcDriverInit(ADBC_VERSION_1_0_0, &old, nullptr), ADBC_STATUS_OK);
  EXPECT_NE(old.StatementExecuteQuery, nullptr);
  EXPECT_EQ(old.ErrorGetDetailCount, nullptr);

  error.vendor_code = 0;
  EXPECT_EQ(execute(connection, "FROM nope", nullptr, &error), ADBC_STATUS_NOT_FOUND);
  EXPECT_THAT(error.message, testing::HasSubstr("\nhint: "));
  EXPECT_EQ(error.private_data, nullptr);
}

TEST_F(AdbcDriverTest, GivesAnOptionsLengthIfItDoesNotFit) {
  std::string value = "??";
  std::size_t length = value.size();
  driver.DatabaseGetOption(&database, "lakelet.branch", value.data(), &length, nullptr);
  EXPECT_EQ(value, "??");
  value.resize(length);
  driver.DatabaseGetOption(&database, "lakelet.branch", value.data(), &length, nullptr);
  EXPECT_STREQ(value.c_str(), "main");
}

TEST_F(AdbcDriverTest, AResultOutlivesAllHandles) {
  ArrowStream rows;
  ASSERT_EQ(execute(connection, "CREATE TABLE t AS FROM range(300000); FROM t", &rows), ADBC_STATUS_OK);
  driver.ConnectionRelease(&connection, nullptr);
  driver.DatabaseRelease(&database, nullptr);
  EXPECT_EQ(count_rows(rows), 300'000);
  EXPECT_EQ(driver.ConnectionCommit(&connection, &error), ADBC_STATUS_INVALID_STATE);
}

TEST_F(AdbcDriverTest, AStreamsErrorHasItsClass) {
  ArrowStream rows;
  ASSERT_EQ(execute(connection, "FROM range(1000000000000)", &rows), ADBC_STATUS_OK);
  ArrowStream other;
  ASSERT_EQ(execute(connection, "FROM range(3000000)", &other), ADBC_STATUS_OK);
  next_batch(rows);
  driver.ConnectionCancel(&connection, nullptr);
  EXPECT_EQ(count_rows(other), 3'000'000);
  EXPECT_THROW(count_rows(rows), LakeletError);
  AdbcStatusCode status = ADBC_STATUS_OK;
  const AdbcErrorDetail detail = driver.ErrorGetDetail(driver.ErrorFromArrayStream(rows.get(), &status), 0);
  EXPECT_EQ(status, ADBC_STATUS_CANCELLED);
  EXPECT_EQ(std::string(detail.value, detail.value + detail.value_length), "CancelledError");
}

TEST_F(AdbcDriverTest, DescribesItselfAndItsTablesInValidArrow) {
  execute(connection, "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER CHECK (n > 0))");
  std::array<ArrowStream, 3> streams;
  driver.ConnectionGetInfo(&connection, nullptr, 0, streams[0].get(), nullptr);
  driver.ConnectionGetTableTypes(&connection, streams[1].get(), nullptr);
  driver.ConnectionGetObjects(&connection, 0, nullptr, nullptr, nullptr, nullptr, nullptr, streams[2].get(), nullptr);
  for (ArrowStream& stream : streams) {
    ASSERT_TRUE(stream);
    nanoarrow::UniqueArrayView view;
    const UniqueArray batch = next_batch(stream);
    ASSERT_EQ(ArrowArrayViewInitFromSchema(view.get(), schema_of(stream).get(), nullptr), NANOARROW_OK);
    ASSERT_EQ(ArrowArrayViewSetArray(view.get(), batch.get(), nullptr), NANOARROW_OK);
    EXPECT_EQ(ArrowArrayViewValidate(view.get(), NANOARROW_VALIDATION_LEVEL_FULL, nullptr), NANOARROW_OK);
  }
}

// Go moves a connection from thread to thread between calls, and so does a pool.
TEST_F(AdbcConcurrency, ATransactionIsCancelledOnAnyThreadAndGoesOn) {
  driver.ConnectionSetOption(&connection, ADBC_CONNECTION_OPTION_AUTOCOMMIT, "false", nullptr);
  execute(connection, "CREATE TABLE t AS SELECT 1 AS n");
  std::atomic<AdbcStatusCode> status = ADBC_STATUS_OK;
  std::jthread caller([&] { status = execute(connection, "SELECT sum(i) FROM range(1000000000000) r(i)"); });
  while (status == ADBC_STATUS_OK) driver.ConnectionCancel(&connection, nullptr);
  caller.join();
  EXPECT_EQ(status, ADBC_STATUS_CANCELLED);
  EXPECT_EQ(driver.ConnectionCommit(&connection, nullptr), ADBC_STATUS_OK);
  EXPECT_EQ(execute(connection, "FROM t"), ADBC_STATUS_OK);
}

TEST_F(AdbcConcurrency, ConnectionsShareTheLakeButNoTempTable) {
  execute(connection, "CREATE TABLE t (n INTEGER)");
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      AdbcConnection own = connect();
      EXPECT_EQ(execute(own, "CREATE TEMP TABLE mine AS FROM range(5); INSERT INTO t FROM mine"), ADBC_STATUS_OK);
      driver.ConnectionRelease(&own, nullptr);
    });
  }
  writers.clear();
  ArrowStream rows;
  ASSERT_EQ(execute(connection, "FROM t", &rows), ADBC_STATUS_OK);
  EXPECT_EQ(count_rows(rows), 20);
  EXPECT_EQ(execute(connection, "FROM mine"), ADBC_STATUS_NOT_FOUND);
}

}  // namespace
}  // namespace lakelet::adbc

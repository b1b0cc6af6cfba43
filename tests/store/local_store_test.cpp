#include "store/local_store.h"

#include <gtest/gtest.h>

#include <fstream>

#include "lakelet/error.h"
#include "scratch_folder.h"
#include "store/checked_file.h"
#include "store/leases.h"
#include "store/staging.h"

namespace lakelet {
namespace {

class LocalStoreTest : public testing::Test {
 protected:
  ScratchFolder folder;
  Environment environment = Environment::system();
  LocalStore store{folder.path() / "new" / "lake", environment};
};

TEST_F(LocalStoreTest, PutIfAbsentKeepsTheFirst) {
  EXPECT_EQ(store.put_if_absent("log/1", "first"), PutOutcome::created);
  EXPECT_EQ(store.put_if_absent("log/1", "other"), PutOutcome::exists);
  Bytes read(5, ' ');
  store.open("log/1")->read(0, read.size(), read.data());
  EXPECT_EQ(read, "first");
  EXPECT_THROW(store.open("log/1")->read(1, read.size(), read.data()), CorruptDataError);
  EXPECT_TRUE(store.list("tmp").empty());
}

TEST_F(LocalStoreTest, AnUnfinishedObjectLeavesNothing) {
  store.put("data/half")->append("bytes");
  EXPECT_EQ(store.open("data/half"), nullptr);
}

TEST_F(LocalStoreTest, RefusesKeysThatLeaveTheLake) {
  for (const char* key : {"../other", "data/../../other", "/other", "data//x", "./x", ""}) {
    EXPECT_THROW(store.open(key), CorruptDataError) << key;
  }
}

TEST_F(LocalStoreTest, ACheckedFileFailsOnlyWhereItIsDamaged) {
  Leases leases(store, environment);
  Staging staging(store, environment, leases);
  Cache cache(1 << 20);
  Bytes contents;
  while (contents.size() < 100'000) contents += std::to_string(contents.size());
  CheckedFileWriter writer(staging, staging.create_object(".parquet"));
  for (std::size_t at = 0; at < contents.size(); at += 7001) writer.append(ByteView(contents).substr(at, 7001));
  const CheckedFile file = writer.finish();
  std::fstream(store.address(file.data.key), std::ios::in | std::ios::out).seekp(90'000).put('x');

  CheckedFileReader reader(staging, cache, file);
  Bytes read(60'000, ' ');
  reader.read(123, read.size(), read.data());
  EXPECT_EQ(read, contents.substr(123, read.size()));
  EXPECT_THROW(reader.read(89'000, 1, read.data()), CorruptDataError);
}

}  // namespace
}  // namespace lakelet

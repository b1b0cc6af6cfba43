#include <gtest/gtest.h>

#include <fstream>

#include "scratch_folder.h"
#include "store/storage.h"

namespace lakelet {
namespace {

/// The first replacement's file has been renamed, and it has not been told, as when a file server's reply is lost.
class RenameWithoutReply : public testing::Test {
 protected:
  void SetUp() override {
    std::ofstream(first->path()) << "first";
    std::filesystem::rename(first->path(), target);
  }

  std::string stored() const {
    std::string text;
    std::ifstream(target) >> text;
    return text;
  }

  ScratchFolder folder;
  std::filesystem::path target = folder.path() / "out.parquet";
  std::unique_ptr<FileReplacement> first = make_local_storage()->replace(target);
};

TEST_F(RenameWithoutReply, IsRecognised) {
  first->commit();
  EXPECT_EQ(stored(), "first");
}

TEST_F(RenameWithoutReply, LeavesTheNextWritersFileAlone) {
  const std::unique_ptr<FileReplacement> second = make_local_storage()->replace(target);
  std::ofstream(second->path()) << "second";
  first.reset();
  second->commit();
  EXPECT_EQ(stored(), "second");
}

}  // namespace
}  // namespace lakelet

#include "base/concurrency/threads.h"

#include <gtest/gtest.h>

#include <latch>

namespace lakelet {
namespace {

TEST(Threads, ShareWorkAndComeBackAfterAnError) {
  Threads threads(2);
  Cancellation cancellation(nullptr);
  std::latch both(2);
  const auto fail_together = [&](std::size_t number) {
    both.arrive_and_wait();
    if (number == 0) throw std::out_of_range("first");
    throw std::invalid_argument("second");
  };
  EXPECT_THROW(threads.for_each(2, cancellation, fail_together), std::out_of_range);
  EXPECT_TRUE(threads.has_spare());
}

TEST(Threads, OneMeansTheCallersAlone) {
  Threads threads(1);
  Cancellation cancellation(nullptr);
  std::vector<std::thread::id> workers;
  threads.for_each(3, cancellation, [&](std::size_t) { workers.push_back(std::this_thread::get_id()); });
  Job(threads, cancellation).start([&] { workers.push_back(std::this_thread::get_id()); });
  EXPECT_EQ(workers, std::vector(4, std::this_thread::get_id()));
}

TEST(Threads, WorkLearnsOfACancellationWhileTheCallerWaits) {
  Threads threads(2);
  Cancellation cancellation([] { return true; });
  Job job(threads, cancellation);
  ASSERT_TRUE(job.try_start([&] {
    while (!cancellation.requested()) std::this_thread::yield();
  }));
  job.wait();
}

}  // namespace
}  // namespace lakelet

#include "base/concurrency/threads.h"

#include <gtest/gtest.h>

#include <csignal>
#include <latch>

#include "base/concurrency/call_scope.h"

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

TEST(Threads, OneThreadServesJobAfterJob) {
  static thread_local int jobs_served = 0;
  Threads threads(4);
  Cancellation cancellation(nullptr);
  int served = 0;
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(Job(threads, cancellation).try_start([&] { served = ++jobs_served; }));
  EXPECT_EQ(served, 100);
}

TEST(Threads, EachJobHasItsOwnersSignalMask) {
  Threads threads(2);
  Cancellation cancellation(nullptr);
  sigset_t one_signal;
  sigemptyset(&one_signal);
  sigaddset(&one_signal, SIGUSR1);
  for (const int how : {SIG_UNBLOCK, SIG_BLOCK, SIG_UNBLOCK}) {
    pthread_sigmask(how, &one_signal, nullptr);
    sigset_t seen;
    ASSERT_TRUE(Job(threads, cancellation).try_start([&] { pthread_sigmask(SIG_SETMASK, nullptr, &seen); }));
    EXPECT_EQ(sigismember(&seen, SIGUSR1) == 1, how == SIG_BLOCK);
  }
}

TEST(Threads, ACancelledJobLeavesNothingForTheNext) {
  Threads threads(2);
  Cancellation cancelled([] { return true; });
  ASSERT_TRUE(Job(threads, cancelled).try_start([] {
    while (!CallScope::is_cancelled()) std::this_thread::yield();
  }));
  Cancellation cancellation(nullptr);
  ASSERT_TRUE(Job(threads, cancellation).try_start([] { EXPECT_FALSE(CallScope::is_cancelled()); }));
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

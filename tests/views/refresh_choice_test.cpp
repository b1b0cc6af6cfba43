// The choice between a refresh and a build, played through with given costs, and the meter that enforces it.
#include "views/refresh_choice.h"

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "lakelet/error.h"
#include "views/work_meter.h"

namespace lakelet {
namespace {

/// A view of ten rows over a million facts and a dimension of a thousand.
struct ChoosingView {
  explicit ChoosingView(double seconds = 10) : build_seconds(seconds) { note_build(seconds, {1'001'000}, 10, costs); }

  RefreshChoice choice(std::uint64_t facts, std::uint64_t dimensions = 0) const {
    const std::uint64_t updated = facts + dimensions;
    return {Tuning(), costs, {{4 * facts, 4 * dimensions}, updated, updated, 1'001'000, 10}};
  }

  /// Updates rows whose incremental refresh takes `seconds`. Returns the time paid over that of the better way.
  double regret(double seconds, std::uint64_t facts, std::uint64_t dimensions = 0) {
    const RefreshChoice chosen = choice(facts, dimensions);
    const double best = std::min(seconds, build_seconds);
    if (chosen.reason_to_build()) return build_seconds / best;
    const double allowed = chosen.allowed_seconds({});
    costs = seconds <= allowed ? chosen.after_finishing(seconds, 10) : chosen.after_giving_up();
    return (seconds <= allowed ? seconds : allowed + build_seconds) / best;
  }

  double build_seconds;
  ViewCosts costs;
};

TEST(RefreshChoice, PaysUnderTwoBuildsForOneLossAndLittleForASeries) {
  ChoosingView view;
  double total = 0;
  for (int round = 0; round < 80; ++round) {
    const double regret = view.regret(400, 1000);
    EXPECT_LT(regret, 2);
    total += regret;
  }
  EXPECT_LT(total / 80, 1.2);
}

TEST(RefreshChoice, NeverGivesUpARefreshThatTakesAboutWhatItsSizeSuggests) {
  for (std::uint64_t updated = 10'000; updated <= 1'000'000; updated += 10'000) {
    for (const double slowness : {0.8, 1.0, 1.4}) {
      for (const double rebuild_seconds : {1.0, 1.4}) {
        SCOPED_TRACE(testing::Message() << updated << " rows, " << slowness << ", " << rebuild_seconds);
        ChoosingView view(1);
        view.build_seconds = rebuild_seconds;
        const double seconds = slowness * 4e-6 * static_cast<double>(updated);
        const RefreshChoice choice = view.choice(updated);
        EXPECT_TRUE(choice.reason_to_build() || seconds < choice.allowed_seconds({}));
        EXPECT_LT(view.regret(seconds, updated), 2);
      }
    }
  }
}

TEST(RefreshChoice, GivesUpAnEndlessRefreshOfAnySizeAfterAboutOneRebuild) {
  for (std::uint64_t updated = 10'000; updated <= 1'000'000; updated += 10'000) {
    ChoosingView view(1);
    view.build_seconds = 1.4;
    EXPECT_LT(view.regret(400, updated), 2.1) << updated << " rows";
  }
}

TEST(RefreshChoice, LetsACheapRefreshThroughAfterAnyNumberOfLosses) {
  for (int losses = 1; losses < 20; ++losses) {
    ChoosingView view;
    for (int round = 0; round < losses; ++round) view.regret(400, 1000);
    EXPECT_EQ(view.regret(0.5, 1000), 1);
    EXPECT_EQ(view.costs.losses, 0);
  }
}

TEST(RefreshChoice, FindsItsWayBackToARefreshThatOutlastsATrial) {
  ChoosingView view;
  for (int round = 0; round < 3; ++round) view.regret(400, 1000);
  for (int round = 0; round < 5; ++round) EXPECT_GT(view.regret(5, 1000), 1);
  for (int round = 0; round < 20; ++round) EXPECT_EQ(view.regret(5, 1000), 1);
}

TEST(RefreshChoice, TakesOneLossAmongWinsForAnException) {
  ChoosingView view;
  EXPECT_EQ(view.regret(5, 1000), 1);
  EXPECT_LT(view.regret(400, 1000), 2);
  EXPECT_EQ(view.regret(5, 1000), 1);
}

TEST(RefreshChoice, KeepsTheLossesOfOneInputApartFromAnother) {
  ChoosingView view;
  view.regret(400, 0, 1);
  view.regret(400, 0, 1);
  EXPECT_EQ(view.regret(5, 1000), 1);
  EXPECT_LT(view.regret(400, 0, 1), 1.2);
}

TEST(RefreshChoice, BuildsAtOnceForALargeChangeUnlessThatIsQuickOrKnownToBeCheap) {
  EXPECT_TRUE(ChoosingView(1).choice(1'000'000).reason_to_build());
  EXPECT_FALSE(ChoosingView(0.02).choice(1'000'000).reason_to_build());
  ChoosingView view(1);
  view.regret(0.15, 250'000);
  EXPECT_EQ(view.regret(0.6, 1'000'000), 1);
}

TEST(RefreshChoice, TriesALargeChangeIfTheBuildIsSlowForOtherReasons) {
  EXPECT_EQ(ChoosingView(100).regret(2, 1'000'000), 1);
  EXPECT_LT(ChoosingView(100).regret(300, 1'000'000), 1.2);
}

TEST(RefreshChoice, LeavesQuickRefreshesAndSmallViewsAlone) {
  EXPECT_GE(ChoosingView(0.005).choice(10).allowed_seconds({}), 0.1);
  EXPECT_FALSE(RefreshChoice(Tuning(), {5'000'000, 3000}, {{12'000}, 3000, 3000, 3000, 10}).has_budget());
}

TEST(RefreshChoice, LearnsABuildFromTheFirstLoadOfEmptyTables) {
  const RefreshChoice load(Tuning(), {2000, 0}, {{1'000'000}, 1'000'000, 0, 1'000'000, 0});
  EXPECT_FALSE(load.has_budget());
  const RefreshChoice next(Tuning(), load.after_finishing(30, 10), {{5}, 5, 0, 1'000'005, 10});
  EXPECT_NEAR(next.allowed_seconds({}), 24, 0.1);
}

TEST(RefreshChoice, DecidesByWhatIsLeftOfTheOutput) {
  const RefreshChoice choice(Tuning(), {1'000'000, 2'000'000}, {{4}, 1, 1, 1'000'000, 1'000'000});
  const double at_first = choice.allowed_seconds({});
  EXPECT_EQ(choice.allowed_seconds({1000, 1000}), at_first);
  EXPECT_GT(choice.allowed_seconds({1'000'000, 400'000}), at_first);
  EXPECT_TRUE(std::isinf(choice.allowed_seconds({900'000, 900'000, 1000, true})));
  EXPECT_EQ(choice.allowed_seconds({900'000, 900'000}), at_first);
  EXPECT_EQ(choice.allowed_seconds({900'000, 900'000, 900'000, true}), 0);
}

class WorkMeterTest : public testing::Test {
 protected:
  bool is_interrupted = false;
  Cache cache{0};
  Threads threads{2};
  Cancellation cancellation{[this] { return is_interrupted; }};
  Tuning tuning = Tuning::parse("poll_microseconds=1000");
  SortResources resources{cache, threads, cancellation, tuning};
};

TEST_F(WorkMeterTest, StopsEveryThreadOfTheWorkAndNotTheCall) {
  const auto endless = [&] {
    threads.for_each(2, cancellation, [&](std::size_t /*number*/) {
      while (true) cancellation.check();
    });
  };
  EXPECT_FALSE(WorkMeter::run_within(resources, [] { return 0.002; }, endless).is_finished);
  EXPECT_FALSE(cancellation.requested());
}

TEST_F(WorkMeterTest, PassesOnAnInterruptThatComesAsTheWorkStops) {
  const auto work = [&] {
    is_interrupted = true;
    cancellation.check();
  };
  EXPECT_THROW(WorkMeter::run_within(resources, [] { return 0.0; }, work), CancelledError);
}

TEST_F(WorkMeterTest, DoesNotCountWaiting) {
  tuning = {};
  const auto stalled = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    cancellation.check();
  };
  EXPECT_TRUE(WorkMeter::run_within(resources, [] { return 0.1; }, stalled).is_finished);
}

}  // namespace
}  // namespace lakelet

#include "offhand/detail/embedding.hpp"

#include <gtest/gtest.h>

#include <array>
#include <future>
#include <offhand/offhand.hpp>

namespace {

namespace oh = offhand;
using oh::detail::record_without_waiting;

TEST(RecordingWithoutWaiting, NeverLaunchesThoughAChainGrows) {
  for (const bool new_inputs : {false, true}) {
    auto total = oh::array({0});
    int declined = 0;
    for (int round = 0; round < 6000; ++round) {
      const auto one = new_inputs ? oh::array({1}) : oh::ones<int>({1});
      const auto add = [&] { total = total + one; };
      const auto before = oh::stats().kernels_launched;
      const bool recorded = record_without_waiting(std::array<oh::AnyArray, 2>{total, one}, 1, add);
      ASSERT_EQ(oh::stats().kernels_launched, before);
      if (!recorded) add();
      declined += recorded ? 0 : 1;
    }
    EXPECT_EQ(total.item(), 6000);
    EXPECT_GT(declined, 0);
    EXPECT_LT(declined, 300);
  }
}

TEST(RecordingWithoutWaiting, DeclinesWhileAnotherThreadHasTheDevice) {
  const std::array<oh::AnyArray, 1> arrays = {oh::array({1})};
  const auto attempt = [&] { return record_without_waiting(arrays, 1, [] {}); };
  EXPECT_TRUE(record_without_waiting(arrays, 1,
                                     [&] { EXPECT_FALSE(std::async(std::launch::async, attempt).get()); }));
  EXPECT_TRUE(std::async(std::launch::async, attempt).get());
}

}  // namespace

// Loops of checked loads, whose rounds a device may run several at a time.
#include <complex>

#include "watching.hpp"

namespace suite {
namespace {

constexpr int entries = 40;

/// A hash of `table[picks[k]]` over each range, so that a round that is missed, repeated or reordered shows.
template <class Counter>
oh::Array<int> hash_ranges(const Ints& picks, const std::vector<Counter>& begins,
                           const std::vector<Counter>& ends) {
  const auto table = oh::array(counting(entries)), pick = oh::array(picks);
  const auto hash = [&](oh::Value<Counter> begin, oh::Value<Counter> end) {
    oh::Value<int> total = 1;
    oh::loop(begin, end, [&](auto k) { total = total * 31 + table.at(pick.at(k)); });
    return total;
  };
  return oh::map(hash, oh::array(begins), oh::array(ends));
}

template <class Counter>
void expect_every_range_right() {
  std::vector<Counter> begins, ends;
  Ints expected;
  for (int begin = 0; begin <= entries; ++begin) {
    for (int end = 0; end <= entries; ++end) {
      unsigned total = 1;
      for (int k = begin; k < end; ++k) total = total * 31 + k;
      begins.push_back(static_cast<Counter>(begin));
      ends.push_back(static_cast<Counter>(end));
      expected.push_back(static_cast<int>(total));
    }
  }
  EXPECT_EQ(hash_ranges(counting(entries), begins, ends).to_vector(), expected);
}

TEST(LoopLoads, EveryRoundRunsOnceAndInOrder) {
  expect_every_range_right<int>();
  expect_every_range_right<std::uint8_t>();
  expect_every_range_right<std::int64_t>();
}

/// A hash of every range of each row, where no index depends on a load.
template <class T, class Counter>
void expect_every_sweep_right(const oh::Array<T>& table) {
  const std::vector<int> held = oh::cast<int>(oh::real(table)).to_vector();
  const std::int64_t rows = table.shape()[0], length = table.shape()[1];
  const auto hash = [&](oh::Value<int> row, oh::Value<Counter> begin, oh::Value<Counter> end) {
    oh::Value<int> total = 1;
    oh::loop(begin, end, [&](auto k) {
      total = total * 31 + oh::cast<int>(oh::real(table.at(row, k) + table.at(1, 2))) + oh::cast<int>(k);
    });
    return total;
  };
  Ints expected;
  for (int row = 0; row < rows; ++row) {
    for (int begin = 0; begin <= length; ++begin) {
      for (int end = 0; end <= length; ++end) {
        unsigned total = 1;
        for (int k = begin; k < end; ++k) total = total * 31 + held[row * length + k] + held[length + 2] + k;
        expected.push_back(static_cast<int>(total));
      }
    }
  }
  EXPECT_EQ(oh::map(hash, oh::index<int>({rows, 1, 1}), oh::index<Counter>({length + 1, 1}),
                    oh::index<Counter>({length + 1}))
                .to_vector(),
            expected);
}

TEST(LoopLoads, ASweepTakesAnyRangeOfAnyLayout) {
  const auto table = oh::array(counting(60), {3, 20});
  oh::eval(table);
  expect_every_sweep_right<int, int>(table);
  expect_every_sweep_right<int, int>(table(oh::Slice{}, oh::Slice{1}));
  expect_every_sweep_right<int, std::int64_t>(oh::transpose(table));
  expect_every_sweep_right<int, int>(oh::array(counting(38), {2, 19}));
  expect_every_sweep_right<std::uint8_t, std::uint8_t>(oh::cast<std::uint8_t>(table));
  expect_every_sweep_right<std::complex<double>, int>(oh::cast<std::complex<double>>(table));
}

TEST(LoopLoads, ASweepReportsItsFirstBadIndex) {
  const auto table = oh::array(counting(60), {3, 20});
  const auto add_up = [&](int row, int begin, int end) {
    const auto total_of = [&](oh::Value<int> which) {
      oh::Value<int> total = 0;
      oh::loop(begin, end, [&](auto k) { total += table.at(which, k); });
      return total;
    };
    return oh::map(total_of, oh::array({row})).item();
  };
  expect_error<oh::IndexError>([&] { add_up(1, 0, 24); }, {"index 20 "});
  expect_error<oh::IndexError>([&] { add_up(1, -4, 20); }, {"index -4 "});
  expect_error<oh::IndexError>([&] { add_up(3, 0, 20); }, {"index 3 "});
  EXPECT_EQ(add_up(3, 8, 8), 0);
  EXPECT_EQ(add_up(0, 0, 20), 190);
}

/// Every point hashes the same range of the middle row, which a block may load once for all of its threads.
template <class T, class Counter>
void expect_common_sweep_right(const oh::Array<T>& table, int points, Counter begin, Counter end) {
  const std::vector<int> row = oh::cast<int>(oh::real(table(1))).to_vector();
  const auto hash = [&](oh::Value<int> total) {
    oh::loop(oh::Value<Counter>(begin), oh::Value<Counter>(end), [&](auto k) {
      total = total * 31 + oh::cast<int>(oh::real(table.at(1, k))) + oh::cast<int>(oh::real(table.at(1, 7))) +
              oh::cast<int>(k);
    });
    return total;
  };
  Ints expected;
  for (int point = 0; point < points; ++point) {
    unsigned total = point;
    for (Counter k = begin; k < end; ++k) total = total * 31 + row[k] + row[7] + static_cast<unsigned>(k);
    expected.push_back(static_cast<int>(total));
  }
  EXPECT_EQ(oh::map(hash, oh::index<int>({points})).to_vector(), expected) << +begin << " to " << +end;
}

oh::Array<int> long_rows() { return oh::array(counting(7'500), {3, 2'500}); }

TEST(LoopLoads, ACommonSweepTakesAnyRangeAndAnyNumberOfPoints) {
  const auto table = long_rows();
  for (const auto& [begin, end] : {std::pair{0, 2'500}, {3, 2'498}, {1, 1'025}, {9, 12}, {5, 5}, {9, 2}}) {
    for (const int points : {1, 256, 301}) expect_common_sweep_right(table, points, begin, end);
  }
}

TEST(LoopLoads, ACommonSweepTakesAnyLayoutAndType) {
  const auto table = long_rows();
  expect_common_sweep_right(table(oh::Slice{}, oh::Slice{.step = -2}), 70, 1, 1'250);
  expect_common_sweep_right<int, std::int64_t>(oh::transpose(oh::reshape(table, {2'500, 3})), 70, 2, 2'499);
  expect_common_sweep_right<int, std::uint8_t>(table, 70, 2, 255);
  expect_common_sweep_right(table % 3 == 0, 70, 0, 2'500);
  expect_common_sweep_right(oh::cast<std::int8_t>(table), 70, 0, 2'500);
  expect_common_sweep_right(oh::cast<oh::float16>(table), 70, 0, 2'500);
  expect_common_sweep_right(oh::cast<std::complex<double>>(table), 70, 0, 2'500);
}

TEST(LoopLoads, CommonSweepsFollowEachOtherAndMayUpdateInPlace) {
  const auto table = oh::array(counting(1'500));
  const auto add_up = [&](oh::Value<int> total) {
    for (int pass = 0; pass < 6; ++pass) oh::loop(1'500 - pass, [&](auto k) { total += table.at(k); });
    return total;
  };
  int added = 0;
  for (int length = 1'500; length > 1'494; --length) added += length * (length - 1) / 2;
  auto values = oh::array(counting(300));
  values.assign(oh::map(add_up, values));
  EXPECT_EQ(oh::map(add_up, oh::map(add_up, values)).to_vector(),
            (oh::index<int>({300}) + 3 * added).to_vector());
}

TEST(LoopLoads, ACommonSweepLetsSomePointsFailOrSkipIt) {
  const auto table = oh::array(counting(600));
  const auto add_up = [&](const Ints& picks, int end) {
    const auto total_of = [&](oh::Value<int> pick) {
      oh::Value<int> total = 0;
      oh::loop(end, [&](auto k) { total += table.at(k); });
      total += table.at(pick);
      oh::loop(end, [&](auto k) { total += table.at(k); });
      oh::when(pick == 1, [&] { oh::loop(end, [&](auto k) { total -= table.at(k); }); });
      return total;
    };
    return oh::map(total_of, oh::array(picks)).to_vector();
  };
  EXPECT_EQ(add_up({0, 1, 2}, 600), (Ints{359'400, 179'701, 359'402}));
  expect_error<oh::IndexError>([&] { add_up({0, 777, 2}, 600); }, {"index 777 "});
  expect_error<oh::IndexError>([&] { add_up({0, 1, 2}, 604); }, {"index 600 "});
}

TEST(LoopLoads, TheFirstBadRoundIsTheOneReported) {
  for (int bad = 0; bad + 1 < 23; ++bad) {
    Ints picks = counting(entries);
    picks[bad] = 1234;
    picks[bad + 1] = -5678;
    expect_error<oh::IndexError>([&] { hash_ranges<int>(picks, {0}, {23}).item(); }, {"index 1234 "});
  }
  const Ints picks = counting(entries);
  expect_error<oh::IndexError>([&] { hash_ranges<int>(picks, {3}, {INT32_MAX}).item(); }, {"index 40 "});
  expect_error<oh::IndexError>([&] { hash_ranges<int>(picks, {INT32_MIN}, {INT32_MAX}).item(); },
                               {"index -2147483648 "});
}

TEST(LoopLoads, AChaseReportsTheIndexThatItReallyReached) {
  const auto next = oh::array({1, 2, 3, 4, 5, 77, 0});
  const auto chase = [&](oh::Value<int> at) {
    oh::loop(64, [&](auto) { at = next.at(at); });
    return at;
  };
  expect_error<oh::IndexError>([&] { oh::map(chase, oh::array({0})).item(); }, {"index 77 "});
}

TEST(LoopLoads, AGuardedLoadIsNoFault) {
  const auto table = oh::array(counting(10));
  const auto add_up = [&](oh::Value<int> end) {
    oh::Value<int> total = 0;
    oh::loop(end, [&](auto k) { oh::when(k < 10, [&] { total += table.at(k); }); });
    return total;
  };
  EXPECT_EQ(oh::map(add_up, oh::array({5, 100})).to_vector(), (Ints{10, 45}));
}

}  // namespace
}  // namespace suite

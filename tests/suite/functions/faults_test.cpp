// Every index is checked.
#include <thread>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using oh::IndexError;

constexpr int gather_line = __LINE__ + 2;
oh::Array<int> gather(const oh::Array<int>& table, const Ints& indices) {
  return oh::map([&](auto i) { return table.at(i); }, oh::array(indices));
}

void scatter(const oh::Array<int>& table, const Ints& indices) {
  oh::for_each([&](auto i) { table.at(i) = 7; }, oh::array(indices));
}

class Faults : public testing::Test {
 protected:
  void TearDown() override { EXPECT_NO_THROW(oh::sync()) << "a fault was left to raise"; }

  const oh::Array<int> table = oh::array(counting(137));
};

TEST_F(Faults, TheErrorNamesTheIndexTheExtentTheElementAndTheLine) {
  Ints indices(5000, 3);
  indices[4321] = 9876;
  const auto result = gather(table, indices);
  expect_error<IndexError>([&] { result.to_vector(); },
                           {"9876", "137", "4321", "faults_test.cpp:" + std::to_string(gather_line)});
  EXPECT_EQ(gather(table, {136, 0}).to_vector(), (Ints{136, 0}));
}

TEST_F(Faults, NoIndexIsWrappedOrClamped) {
  for (const int index : {137, -1, -137, INT32_MAX, INT32_MIN}) {
    expect_error<IndexError>([&] { gather(table, {0, index}).to_vector(); }, {std::to_string(index)});
  }
  const auto load = [&](auto i) { return table.at(i); };
  expect_error<IndexError>([&] { oh::map(load, oh::array({std::int64_t{1} << 32})).item(); }, {"4294967296"});
  expect_error<IndexError>([&] { oh::map(load, oh::array({UINT64_MAX})).item(); }, {"18446744073709551615"});
  expect_error<IndexError>([&] { gather(oh::zeros<int>({0}), {0, 0}).to_vector(); }, {});
}

TEST_F(Faults, ALoopsCounterIsCheckedAgainstEveryArrayThatItIndexes) {
  const auto shorter = oh::array(Ints(100, 1));
  const auto totals = [&](const Ints& begins, const Ints& ends) {
    const auto add_up = [&](auto begin, auto end) {
      oh::Value<int> total = 0;
      oh::loop(begin, end, [&](auto k) {
        auto term = table.at(k) + 0;
        term *= shorter.at(k);
        total += term;
      });
      return total;
    };
    return oh::map(add_up, oh::array(begins), oh::array(ends)).to_vector();
  };
  EXPECT_EQ(totals({0, 98, 500, -3, 5}, {100, 100, 500, -7, -1}), (Ints{4950, 197, 0, 0, 0}));
  expect_error<IndexError>([&] { totals({0, 90}, {3, 101}); }, {"100"});
  expect_error<IndexError>([&] { totals({0, -23}, {3, 4}); }, {"-23"});
}

TEST_F(Faults, ALoopThatRunsOffTheEndKeepsItsEarlierStores) {
  const auto out = oh::array(Ints(3, 0));
  oh::for_each([&](auto end) { oh::loop(end, [&](auto k) { out.at(k) = k + 1; }); }, oh::array({4}));
  EXPECT_THROW(oh::sync(), IndexError);
  EXPECT_EQ(out.to_vector(), (Ints{1, 2, 3}));
}

TEST_F(Faults, EachAxisOfAViewIsCheckedAgainstItsOwnExtent) {
  const auto part = oh::array(counting(10'000), {100, 100})(oh::Slice{0, 43}, oh::Slice{0, 57});
  const auto load = [&](int row, int column) {
    return oh::map([&](auto i, auto j) { return part.at(i, j); }, oh::array({row}), column).item();
  };
  EXPECT_EQ(load(42, 56), 4256);
  expect_error<IndexError>([&] { load(0, 61); }, {"61", "57"});
  expect_error<IndexError>([&] { load(49, 0); }, {"49", "43"});
}

TEST_F(Faults, ANewArrayStaysFailedAndSoDoesWhatComesFromIt) {
  const auto failed = gather(table, {1, 200});
  const auto early = failed + 1;
  const auto unrelated = table * 2;
  oh::eval(failed, early, unrelated);
  EXPECT_EQ(unrelated(5).item(), 10);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THROW(failed.to_vector(), IndexError);
    EXPECT_THROW(failed.read(), IndexError);
    EXPECT_THROW(early.to_vector(), IndexError);
    EXPECT_THROW(oh::sum(failed).item(), IndexError);
    EXPECT_THROW(failed.to("cpu").to_vector(), IndexError);
  }
}

TEST_F(Faults, AFailedArrayRecoversOnlyWhenAllOfItIsReplaced) {
  const auto failed = gather(table, {1, 200});
  EXPECT_THROW(failed.to_vector(), IndexError);
  failed += 1;
  failed.assign(failed(oh::Slice{.step = -1}) * 2);
  failed(0) = 3;
  for (int round = 0; round < 2; ++round) EXPECT_THROW(failed.to_vector(), IndexError);
  failed.assign(5);
  EXPECT_EQ(failed.to_vector(), (Ints{5, 5}));
}

TEST_F(Faults, ResultsThatShareAKernelFailApart) {
  const auto bad = gather(table, {1, 200}), good = gather(table, {1, 2});
  oh::eval(bad, good);
  EXPECT_EQ(good.to_vector(), (Ints{1, 2}));
  EXPECT_THROW(bad.to_vector(), IndexError);
}

TEST_F(Faults, AFaultInsideAFusedReductionIsRaised) {
  expect_error<IndexError>([&] { oh::sum(gather(table, {1, 200, 3})).item(); }, {"200", "137"});
}

TEST_F(Faults, AnArrayWrittenInPlaceKeepsItsGoodStoresAndRaisesOnce) {
  const auto whole = oh::array(Ints(6, 0));
  scatter(whole(oh::Slice{1, 4}), {0, 3, 2, -1});
  EXPECT_THROW(whole.to_vector(), IndexError);
  EXPECT_EQ(whole.to_vector(), (Ints{0, 7, 0, 7, 0, 0}));
}

TEST_F(Faults, AnElementStopsAtItsFirstBadAccess) {
  const auto progress = oh::array({0, 0, 0}), values = oh::array({1, 500, 2});
  oh::for_each(
      [&](auto& value, auto i) {
        progress.at(i) = 1;
        const auto first = table.at(value);
        value = first + table.at(value * 2);
        progress.at(i) = 2;
      },
      values, oh::index({3}));
  expect_error<IndexError>([] { oh::sync(); }, {"500"});
  EXPECT_EQ(progress.to_vector(), (Ints{2, 1, 2}));
  EXPECT_EQ(values.to_vector(), (Ints{3, 500, 6}));
}

TEST_F(Faults, AFaultEndsALoopThatNothingElseWould) {
  const auto search = [&](auto i) {
    oh::loop_while([&] { return table.at(i) >= 0; }, [&] { ++i; });
    return i;
  };
  expect_error<IndexError>([&] { oh::map(search, oh::array({0, 100})).to_vector(); }, {"137"});
}

TEST_F(Faults, SyncStartsNothingAndRaisesWhatEvalStarted) {
  const auto pending = gather(table, {555});
  const Meter meter;
  EXPECT_NO_THROW(oh::sync());
  EXPECT_EQ(meter.launched(), 0);
  oh::eval(pending);
  expect_error<IndexError>([] { oh::sync(); }, {"555"});
  expect_error<IndexError>([&] { pending.item(); }, {"555"});
}

TEST_F(Faults, AMapThatChecksOrStoresRunsThoughItsResultIsDropped) {
  const auto checks = [](auto i) {
    oh::check(i < 0, "not negative");
    return i;
  };
  const auto stores = [&](auto i) {
    table.at(i) = -1;
    return i;
  };
  oh::map(checks, table);
  expect_error<oh::Error>([] { oh::sync(); }, {"not negative"});
  oh::map(stores, oh::array({5}));
  EXPECT_EQ(table(5).item(), -1);
}

TEST_F(Faults, SyncRaisesEachFaultOnceAndInOrder) {
  const auto other = oh::array({0, 0});
  scatter(table, {555, 0});
  scatter(other, {666, 0});
  expect_error<IndexError>([] { oh::sync(); }, {"555"});
  expect_error<IndexError>([] { oh::sync(); }, {"666"});
  EXPECT_EQ(other.to_vector(), (Ints{7, 0}));
}

TEST_F(Faults, AnotherThreadCannotTakeAFaultAway) {
  scatter(table, {0, 137});
  std::thread([] { EXPECT_THROW(oh::sync(), IndexError); }).join();
  EXPECT_THROW(table.to_vector(), IndexError);

  scatter(table, {0, 137});
  std::thread([&] { EXPECT_THROW(table.to_vector(), IndexError); }).join();
  EXPECT_THROW(table.to_vector(), IndexError);
  EXPECT_EQ(table(0).item(), 7);
}

TEST_F(Faults, AFaultOfAThreadThatEndedIsRaisedOnce) {
  std::thread([&] { scatter(table, {0, 137}); }).join();
  EXPECT_THROW(table.to_vector(), IndexError);
  EXPECT_EQ(table(0).item(), 7);
}

TEST_F(Faults, AFaultIsNotLostUnderLaterWork) {
  scatter(table, {555, 0});
  for (int round = 0; round < 3000; ++round) scatter(table, {1, 2});
  table += 1;
  expect_error<IndexError>([&] { table.to_vector(); }, {"555"});
  EXPECT_EQ(table(0).item(), 8);
}

TEST_F(Faults, WhenGuardsALoadAndWhereDoesNot) {
  const auto indices = oh::array({5, 137});
  const auto guarded = [&](auto i) {
    return oh::when(
        i < 137, [&] { return table.at(i); }, [] { return -1; });
  };
  EXPECT_EQ(oh::map(guarded, indices).to_vector(), (Ints{5, -1}));
  const auto unguarded = [&](auto i) { return oh::where(i < 137, table.at(i), -1); };
  EXPECT_THROW(oh::map(unguarded, indices).to_vector(), IndexError);
}

TEST_F(Faults, AtomicsLocalsAndDispatchAreCheckedToo) {
  const auto indices = oh::array({0, 444});
  oh::for_each([&](auto i) { oh::atomic_add(table.at(i), 1); }, indices);
  expect_error<IndexError>([] { oh::sync(); }, {"444", "137"});
  const auto from_local = [](auto i) { return oh::Local<int, 11>().at(i); };
  expect_error<IndexError>([&] { oh::map(from_local, indices).to_vector(); }, {"444", "11"});
  const auto choose = [](auto i) { return oh::dispatch(i, std::tuple([](auto x) { return x; }), i); };
  expect_error<IndexError>([&] { oh::map(choose, indices).to_vector(); }, {"444"});
}

TEST_F(Faults, AFailedCheckRaisesItsMessageAsWritten) {
  const std::string message = "\"x\" is 100% too {large} */ \\";
  const int line = __LINE__ + 1;
  oh::for_each([&](auto x) { oh::check(x != 99, message); }, table);
  expect_error<oh::Error>([] { oh::sync(); }, {message, "99", "faults_test.cpp:" + std::to_string(line)});
}

TEST(FaultsAtExit, OneThatNothingRaisedIsPrinted) {
  if (in_child()) return scatter(oh::array(counting(137)), {0, 9876});
  const std::string errors = Child().finish().errors;
  EXPECT_EQ(count_of("9876", errors), 1) << errors;
  EXPECT_EQ(count_of("faults_test.cpp", errors), 1) << errors;
}

TEST(FaultsAtExit, OneThatWasRaisedIsNot) {
  if (!in_child()) return [] { EXPECT_EQ(Child().finish().errors, ""); }();
  scatter(oh::array(counting(137)), {0, 9876});
  EXPECT_THROW(oh::sync(), IndexError);
}

}  // namespace
}  // namespace suite

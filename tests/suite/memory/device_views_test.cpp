// A device view shows an array's own memory to other device code. Borrowing it stands in for that code here.
#include <offhand/detail/foreign.hpp>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

template <class T>
oh::Array<int> over(const oh::DeviceView<T>& view) {
  return oh::Array<int>(oh::detail::borrow(
      {const_cast<int*>(view.data()), oh::DType::int32, {view.size()}, {}, oh::default_device()}, nullptr));
}

TEST(DeviceViews, ShowTheArrayItselfAndMoveNothing) {
  const auto a = oh::array(counting(6), {2, 3}) * 10;
  oh::eval(a);
  const auto earlier = a + 1;
  const Meter meter;
  {
    const auto whole = a.read_on_device();
    EXPECT_EQ(whole.size(), 6U);
    EXPECT_EQ(a(1).read_on_device().data(), whole.data() + 3);
    EXPECT_EQ(meter.launched(), 0);
    EXPECT_EQ(whole.stream() != nullptr, a.device().name().starts_with("cuda"));
  }
  {
    const auto row = a(1).write_on_device();
    over(row) += 5;
  }
  EXPECT_EQ(meter.to_host() + meter.to_device(), 0);
  EXPECT_EQ(oh::reshape(a, {6}).to_vector(), (Ints{0, 10, 20, 35, 45, 55}));
  EXPECT_EQ(earlier.to_vector(), (Ints{1, 11, 21, 31, 41, 51}));
}

TEST(DeviceViews, AStridedViewIsRowMajorAndWritesOnlyItsOwnElements) {
  const auto a = oh::array(counting(6), {2, 3});
  {
    const auto corners = a(Slice{}, Slice{.step = -2}).write_on_device();
    over(corners) += oh::array({10, 20, 30, 40});
  }
  EXPECT_EQ(a.to_vector(), (Ints{20, 1, 12, 43, 4, 35}));
}

TEST(DeviceViews, RefuseWhatConflictsUntilTheyEnd) {
  const auto a = oh::array({1, 2, 3});
  {
    const auto view = a.read_on_device();
    EXPECT_EQ(a.to_vector(), (Ints{1, 2, 3}));
    expect_error<oh::Error>([&] { a += 1; }, {"device view", "read_on_device()"});
    expect_error<oh::Error>([&] { (void)a.write_on_device(); }, {"device view"});
  }
  {
    auto view = a.write_on_device();
    const auto moved = std::move(view);
    expect_error<oh::Error>([&] { a.to_vector(); }, {"device view", "write_on_device()"});
    expect_error<oh::Error>([&] { (a + 1).to_vector(); }, {"device view"});
  }
  {
    const auto on_host = a.write();
    expect_error<oh::Error>([&] { (void)a.read_on_device(); }, {"read_on_device", "host view"});
  }
  expect_error<oh::Error>([&] { (void)oh::broadcast_to(a, {2, 3}).write_on_device(); }, {"broadcast"});
  a += 1;
  EXPECT_EQ(a.to_vector(), (Ints{2, 3, 4}));
}

TEST(DeviceViews, RaiseTheFaultsOfTheirArray) {
  const auto table = oh::array({5, 6});
  const auto loaded = oh::map([&](auto i) { return table.at(i); }, oh::array({7}));
  expect_error<oh::IndexError>([&] { (void)loaded.read_on_device(); }, {"7"});
}

TEST(DeviceViews, KeepTheirArrayAliveAndMayBeEmpty) {
  const auto view = (oh::array({1, 2, 3}) * 2).read_on_device();
  oh::eval(oh::array({7, 7, 7}) * 2);
  EXPECT_EQ((over(view) + 0).to_vector(), (Ints{2, 4, 6}));
  EXPECT_EQ(oh::zeros<int>({0, 3}).write_on_device().size(), 0U);
}

}  // namespace
}  // namespace suite

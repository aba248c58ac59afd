// An update is atomic only where elements may collide.
#include "trace/atomic_updates.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <offhand/offhand.hpp>

#include "ops/handles/arrays.hpp"
#include "trace/tracer.hpp"

namespace offhand {
namespace {

using Index = Value<std::int64_t>;

/// The atomics in `table.at(place(i)) += 1`, for each `i` of `indices`.
template <class Place>
std::int64_t atomics_in(const Array<std::int64_t>& indices, const Place& place) {
  const auto table = zeros<float>({1000}, Device("cpu"));
  trace::Trace trace;
  {
    trace::Tracer tracer;
    const Index i(tracer.parameter(DType::int64));
    table.at(place(i)) += 1;
    trace = tracer.finish({});
  }
  trace::make_updates_atomic(*trace.function, {&ops::view_of(indices, "test"), 1},
                             {&trace.indexed[0].view(), 1});
  return std::ranges::count(trace.function->body, trace::Action::atomic, &trace::Statement::action);
}

const auto itself = [](const Index& i) { return i; };

TEST(AtomicUpdates, NoneForAnElementsOwnPlace) {
  EXPECT_EQ(atomics_in(index({100}), itself), 0);
  EXPECT_EQ(atomics_in(index({10, 10}), itself), 0);
  EXPECT_EQ(atomics_in(arange<std::int64_t>(5, 100, 3), itself), 0);
  EXPECT_EQ(atomics_in(index({100})(Slice{.step = -2}), itself), 0);
  EXPECT_EQ(atomics_in(index({100}), [](const Index& i) { return 2 * i + 1; }), 0);
}

TEST(AtomicUpdates, OneWhereElementsMayMeet) {
  EXPECT_EQ(atomics_in(array(std::vector<std::int64_t>{0, 1}), itself), 1);
  EXPECT_EQ(atomics_in(broadcast_to(index({100}), {2, 100}), itself), 1);
  EXPECT_EQ(atomics_in(index({100}), [](const Index& i) { return i / 2; }), 1);
  EXPECT_EQ(atomics_in(index({100}), [](const Index& i) { return i * 0; }), 1);
}

}  // namespace
}  // namespace offhand

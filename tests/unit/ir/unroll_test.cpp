#include "ir/passes/passes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "../cpu/harness.hpp"

namespace offhand::ir::expand {
namespace {

using cpu_test::address;
using ir::Value;

template <class T>
class Unrolling : public ::testing::Test {};
using Counters = ::testing::Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(Unrolling, Counters);

TYPED_TEST(Unrolling, RunsEveryRoundOnceAndInOrder) {
  using Limits = std::numeric_limits<TypeParam>;
  std::vector<TypeParam> begins, ends;
  for (const TypeParam base :
       {Limits::lowest(), TypeParam(Limits::max() / 2 - 9), TypeParam(Limits::max() - 20)}) {
    for (int pair = 0; pair < 21 * 21; ++pair) {
      begins.push_back(base + pair / 21);
      ends.push_back(base + pair % 21);
    }
  }
  constexpr DType type = cpu_test::dtype<TypeParam>();
  cpu_test::Tasks tasks;
  const ir::Memory from = tasks.input(type), to = tasks.input(type), out = tasks.output(DType::uint64);
  tasks.lanes(0, std::ssize(begins), [&](Value row) {
    const ir::Variable trail = tasks.variable(tasks.literal(DType::uint64, 1));
    const Value begin = from.load(row);
    tasks.loop(begin, to.load(row), 1, [&](Value at) { trail.set(trail.get() * 31 + at.to(DType::uint64)); });
    out.store(row, trail.get());
  });
  const ir::Kernel kernel = unroll_short_loops(tasks.finish(), 8);
  EXPECT_EQ(std::ranges::count(kernel.code, ir::Code::multiply, &ir::Instruction::code), 8 + 1);

  std::vector<std::uint64_t> trails(begins.size());
  cpu_test::Cpu("interpreter", "1").run(kernel, {address(begins), address(ends), address(trails)});
  for (std::size_t row = 0; row < trails.size(); ++row) {
    std::uint64_t trail = 1;
    for (TypeParam at = begins[row]; at < ends[row]; ++at) trail = trail * 31 + at;
    ASSERT_EQ(trails[row], trail) << begins[row] << " to " << ends[row];
  }
}

}  // namespace
}  // namespace offhand::ir::expand

#include "ir/passes/passes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "../cpu/harness.hpp"
#include "ir/text.hpp"
#include "ir/verifier.hpp"

namespace offhand::ir {
namespace {

using cpu_test::Tasks;

std::int64_t count_of(Code code, const Kernel& kernel) {
  return std::ranges::count(kernel.code, code, &Instruction::code);
}

TEST(Text, NumbersAndIndentsTheInstructions) {
  Tasks tasks;
  const Memory out = tasks.output(DType::float32);
  const Value limit = tasks.number();
  tasks.when(limit < 3, [&] { out.store(limit, 0.5); });
  EXPECT_EQ(to_text(tasks.finish()),
            "kernel test: tasks, 2 slots\n"
            "  %0 = global float32 slot 0\n"
            "  %1 = parameter int64 slot 1\n"
            "  %2 = literal int64 3\n"
            "  %3 = less bool %1, %2\n"
            "  when %3\n"
            "    %5 = literal float32 0.5\n"
            "    store %0, %1, %5\n"
            "  end");
}

TEST(Verifier, NamesTheInstructionThatBreaksARule) {
  Tasks tasks;
  const Memory out = tasks.output(DType::int64);
  const Value x = tasks.number();
  Value inner;
  tasks.when(x < x, [&] { inner = x + x; });
  out.store(x, x);
  const Kernel whole = tasks.finish();
  EXPECT_EQ(verify(whole), std::nullopt);

  const auto broken_by = [&](auto change) {
    Kernel kernel = whole;
    change(kernel);
    return verify(kernel).value_or("nothing");
  };
  EXPECT_EQ(broken_by([&](Kernel& kernel) { kernel.code.back().c = inner.id; }),
            "%6: an operand is out of scope");
  EXPECT_EQ(broken_by([&](Kernel& kernel) { kernel.code[inner.id].b = 2; }),
            "%4: its operands differ in type");
  EXPECT_EQ(broken_by([&](Kernel& kernel) { kernel.code[2].a = inner.id; }), "%2: an operand comes after it");
  EXPECT_EQ(broken_by([](Kernel& kernel) { kernel.code[0].flags = read_only; }),
            "%6: it writes to read-only memory");
  EXPECT_EQ(broken_by([](Kernel& kernel) { kernel.code.resize(5); }), "%3: it has no end");
  EXPECT_EQ(broken_by([](Kernel& kernel) { kernel.slots = 1; }), "%1: there is no such slot");
  EXPECT_EQ(broken_by([](Kernel& kernel) { kernel.code.push_back({.code = Code::barrier}); }),
            "%7: it belongs to the other model");
}

TEST(Folding, LeavesFloatsAndUndefinedArithmeticToTheDevice) {
  Tasks tasks;
  const Value one = tasks.literal(DType::int32, 1);
  tasks.output(DType::int32).store(0, (one + 2) * 7);
  tasks.output(DType::int32).store(0, one / 0 + (one << 32));
  tasks.output(DType::float32).store(0, tasks.literal(DType::float32, 1.5) * 2.0);
  const Kernel folded = eliminate_dead_code(fold_constants(tasks.finish()));
  EXPECT_EQ(count_of(Code::multiply, folded), 1);
  EXPECT_EQ(count_of(Code::divide, folded), 1);
  EXPECT_EQ(count_of(Code::shift_left, folded), 1);
  EXPECT_NE(to_text(folded).find("literal int32 21"), std::string::npos);
}

TEST(CommonSubexpressions, AreSharedOnlyWhereTheyAreInScope) {
  Tasks tasks;
  const Memory out = tasks.output(DType::int64);
  const Value x = tasks.number();
  out.store(0, x * x);
  tasks.when(
      x < 0, [&] { out.store(1, x * x - x); }, [&] { out.store(2, x * x - x); });
  out.store(3, x * x - x + out.load(0) + out.load(0));
  const Kernel shared = eliminate_common_subexpressions(tasks.finish());
  EXPECT_EQ(verify(shared), std::nullopt);
  EXPECT_EQ(count_of(Code::multiply, shared), 1);
  EXPECT_EQ(count_of(Code::subtract, shared), 3);
  EXPECT_EQ(count_of(Code::load, shared), 2);
}

TEST(DeadCode, GoesButEffectsStay) {
  Tasks tasks;
  const Memory out = tasks.output(DType::int64);
  const Value x = tasks.number();
  static_cast<void>(out.load(x) * x);
  out.atomic(Code::atomic_add, 0, x);
  const Kernel live = eliminate_dead_code(tasks.finish());
  EXPECT_EQ(count_of(Code::load, live) + count_of(Code::multiply, live), 0);
  EXPECT_EQ(count_of(Code::atomic_add, live), 1);
}

TEST(Optimizing, KeepsTheResultsOfRandomIntegerKernels) {
  constexpr int length = 60;
  constexpr Code codes[] = {Code::add,     Code::subtract, Code::multiply, Code::minimum,
                            Code::maximum, Code::bit_and,  Code::bit_or,   Code::bit_xor};
  constexpr DType types[] = {DType::int8,  DType::uint8,  DType::int16, DType::uint16,
                             DType::int32, DType::uint32, DType::int64, DType::uint64};
  cpu_test::Cpu cpu("interpreter", "1");
  std::size_t removed = 0;
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937_64 dice(seed);
    Tasks tasks;
    const Memory out = tasks.output(DType::int64);
    std::vector<Value> values = {tasks.number()};
    for (const std::int64_t number :
         {std::int64_t{0}, std::int64_t{1}, std::int64_t{-1}, static_cast<std::int64_t>(dice())})
      values.push_back(tasks.literal(DType::int64, number));
    for (int at = 0; at < length; ++at) {
      const DType type = types[dice() % std::size(types)];
      const Value a = values[dice() % values.size()].to(type);
      const Value b = values[dice() % values.size()].to(type);
      const int small = 1 + static_cast<int>(dice() % 7);
      const Value made[] = {binary(codes[dice() % std::size(codes)], a, b),
                            a / small,
                            a % small,
                            a << small,
                            a >> small,
                            ~a,
                            -a,
                            select(a < b, a, b),
                            (a <= b).to(type)};
      values.push_back(made[dice() % std::size(made)]);
      out.store(at, values.back().to(DType::int64));
    }
    const Kernel plain = tasks.finish();
    const Kernel optimized = optimize(plain);
    ASSERT_EQ(verify(optimized), std::nullopt);
    removed += eliminate_dead_code(plain).code.size() - optimized.code.size();

    std::vector<std::int64_t> expected(length), found(length);
    const std::uint64_t argument = dice();
    cpu.run(plain, {cpu_test::address(expected), argument});
    cpu.run(optimized, {cpu_test::address(found), argument});
    ASSERT_EQ(found, expected) << "seed " << seed << "\n" << to_text(plain);
  }
  EXPECT_GT(removed, 200U * length);
}

}  // namespace
}  // namespace offhand::ir

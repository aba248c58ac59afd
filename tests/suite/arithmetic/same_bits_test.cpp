// On one device, no result depends on the CPU's tier or on the number of threads.
#include <cstdio>
#include <string_view>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

void print_hashes() {
  // Large enough to be shared among threads, and odd, so that pieces end in the middle of a vector.
  const auto a = oh::random::Generator(1).uniform<float>({1531, 1021}) + 0.5f;
  oh::eval(a);
  std::printf("hashes");
  for (const oh::Array<float>& result :
       {oh::exp(a) * oh::sin(a) + oh::log(a) / a, oh::sum(a * a), oh::sum(a, {.axes = 0}),
        oh::var(a, {.axes = 1}), oh::cumulative_sum(oh::reshape(a, {-1}))}) {
    const auto elements = result.read();
    const std::string_view bytes(reinterpret_cast<const char*>(elements.data()),
                                 elements.size() * sizeof(float));
    std::printf(" %zx", std::hash<std::string_view>()(bytes));
  }
  std::printf("\n");
}

std::string hashes_with(const std::string& tier, const std::string& threads) {
  const std::string output =
      Child({"OFFHAND_CPU_TIER=" + tier, "OFFHAND_THREADS=" + threads}).finish().output;
  const std::size_t start = output.find("hashes");
  return output.substr(start, output.find('\n', start) - start);
}

TEST(SameBits, InEachTierWithAnyNumberOfThreads) {
  if (!on_cpu()) GTEST_SKIP() << "the device is not the CPU";
  SKIP_IF_SMALL();
  if (in_child()) return print_hashes();
  const std::string expected = hashes_with("interpreter", "1");
  EXPECT_EQ(hashes_with("interpreter", "3"), expected);
  EXPECT_EQ(hashes_with("compiler", "1"), expected);
  EXPECT_EQ(hashes_with("compiler", "7"), expected);
}

}  // namespace
}  // namespace suite

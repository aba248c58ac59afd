// Compiled CPU code splits a row wherever an index stops stepping evenly. These indices bend and wrap
// anywhere.
#include <algorithm>
#include <cstdlib>
#include <random>

#include "watching.hpp"

namespace suite {
namespace {

constexpr int size = 700;

TEST(SteppingIndices, LoadWhatALoopWould) {
  const auto table = oh::array(counting(1 << 16));
  std::mt19937 engine(1);
  for (int round = 0; round < 200; ++round) {
    const auto draw = [&] { return std::uniform_int_distribution(0, size)(engine); };
    const int p = draw(), q = draw(), r = draw();
    const auto bent = [&](auto i) {
      oh::Value<int> guarded = -1;
      oh::when(i + i <= q + r && p - i < r, [&] { guarded = table.at(i + i); });
      return std::tuple{table.at(oh::maximum(oh::minimum(i + q, 2 * size - i - r), p)),
                        table.at(oh::abs(i - p)),
                        table.at(oh::cast<std::uint8_t>(q - i)),
                        table.at(oh::cast<std::uint16_t>(i - r)),
                        table.at(oh::where(oh::cast<std::int8_t>(i + p) < q % 100, i + r, p)),
                        guarded};
    };
    const auto results = oh::map(bent, oh::index<int>({size}));
    const auto found =
        std::apply([](const auto&... arrays) { return std::vector{arrays.to_vector()...}; }, results);
    for (int i = 0; i < size; ++i) {
      const Ints expected = {std::max(std::min(i + q, 2 * size - i - r), p),
                             std::abs(i - p),
                             (q - i) & 0xff,
                             (i - r) & 0xffff,
                             static_cast<std::int8_t>(i + p) < q % 100 ? i + r : p,
                             i + i <= q + r && p - i < r ? i + i : -1};
      for (std::size_t which = 0; which < expected.size(); ++which)
        ASSERT_EQ(found[which][i], expected[which]) << "load " << which << " at " << i << ", round " << round;
    }
  }
}

}  // namespace
}  // namespace suite

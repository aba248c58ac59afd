#include "runtime/memory/pool.hpp"

#include <bit>
#include <thread>

#include "../../process.hpp"
#include "fake_backend.hpp"
#include "runtime/device/counters.hpp"

namespace offhand::runtime {
namespace {

using testing::expect_message;

struct PoolTest : ::testing::Test {
  void TearDown() override { EXPECT_EQ(backend.held, 0U); }
  Pool make_pool(std::optional<std::size_t> limit = {}) { return {backend, "fake:0", limit}; }

  FakeBackend backend;
};

TEST_F(PoolTest, ReservesNothingForNothing) {
  Pool pool = make_pool();
  EXPECT_EQ(pool.allocate(0).region().bytes, 0U);
  EXPECT_EQ(backend.allocations, 0U);
}

TEST_F(PoolTest, ReusesOnlyWhatWasFreed) {
  Pool pool = make_pool();
  const Buffer kept = pool.allocate(1000);
  const std::uint64_t freed = pool.allocate(1000).region().address;
  EXPECT_NE(freed, kept.region().address);
  EXPECT_EQ(pool.allocate(990).region().address, freed);
}

TEST_F(PoolTest, EveryBlockIsLargeEnoughAndLargeOnesWasteUnderOnePercent) {
  Pool pool = make_pool();
  for (std::size_t size = 2; size < 8 * gibibyte; size += size / 300 + 1) {
    for (const std::size_t bytes : {size, std::bit_floor(size), std::bit_floor(size) + 1}) {
      const Buffer buffer = pool.allocate(bytes);
      const std::size_t block = backend.blocks.at(buffer.region().address);
      ASSERT_EQ(buffer.region().bytes, bytes);
      ASSERT_GE(block, bytes);
      ASSERT_LE(block, bytes > mebibyte ? bytes + bytes / 100 : bytes + bytes / 4 + 256);
    }
  }
}

TEST_F(PoolTest, ALoopThatAlternatesTwoSizesSettles) {
  Pool pool = make_pool();
  for (int round = 0; round < 10; ++round) {
    pool.allocate(gibibyte);
    pool.allocate(900 * mebibyte);
  }
  EXPECT_EQ(backend.allocations, 2U);
}

TEST_F(PoolTest, EverNewSizesDoNotPileUp) {
  Pool pool = make_pool();
  for (std::size_t size = 1; size <= 200; ++size) pool.allocate(size * mebibyte);
  EXPECT_LE(backend.most_held, 500 * mebibyte);
}

TEST_F(PoolTest, LeavesMostOfTheHostsMemoryToOthers) {
  backend.is_host = true;
  Pool pool = make_pool();
  std::vector<Buffer> buffers(14);
  for (Buffer& buffer : buffers) buffer = pool.allocate(gibibyte);
  expect_message<OutOfMemory>([&] { pool.allocate(gibibyte); }, {"the limit is", "14 GiB"});
  buffers.clear();
  EXPECT_EQ(backend.held, 4 * gibibyte);
  pool.allocate(5 * gibibyte);
  EXPECT_EQ(backend.held, 4 * gibibyte);
}

TEST_F(PoolTest, GivesIdleMemoryBackBeforeItFails) {
  backend.taken_by_others = 13 * gibibyte;
  Pool pool = make_pool();
  pool.allocate(2 * gibibyte);
  const Buffer all = pool.allocate(3 * gibibyte);
  expect_message<OutOfMemory>([&] { pool.allocate(mebibyte); },
                              {"fake:0", "1048576 bytes (1 MiB)", "(3 GiB) in use", "16 GiB"});
}

TEST_F(PoolTest, TheLimitCoversIdleMemoryToo) {
  Pool pool = make_pool(100 * mebibyte);
  for (std::size_t size = 1; size <= 100; ++size) pool.allocate(size * mebibyte);
  EXPECT_EQ(backend.most_held, 100 * mebibyte);

  Buffer most = pool.allocate(64 * mebibyte);
  expect_message<OutOfMemory>([&] { pool.allocate(40 * mebibyte); },
                              {"40 MiB", "(64 MiB) in use", "OFFHAND_MEMORY_LIMIT is 104857600 bytes"});
  most = {};
  EXPECT_NO_THROW(pool.allocate(40 * mebibyte));
}

TEST_F(PoolTest, RefusesAbsurdSizes) {
  Pool pool = make_pool();
  for (const std::size_t bytes : {std::size_t{1} << 48, std::size_t{1} << 62, ~std::size_t{0}}) {
    expect_message<OutOfMemory>([&] { pool.allocate(bytes); }, {std::to_string(bytes)});
  }
}

TEST_F(PoolTest, CountsTheBytesAskedFor) {
  Pool pool = make_pool();
  counters.peak_bytes = 0;
  {
    const Buffer first = pool.allocate(1001);
    pool.allocate(500);
    EXPECT_EQ(counters.bytes_in_use, 1001);
  }
  EXPECT_EQ(counters.bytes_in_use, 0);
  EXPECT_EQ(counters.peak_bytes, 1501);
}

TEST_F(PoolTest, ThreadsNeverShareABlock) {
  Pool pool = make_pool();
  std::array<std::atomic<int>, 64> users{};
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t round = 0; round < 20000; ++round) {
        const Buffer buffer = pool.allocate(std::size_t{256} << round % 3);
        ASSERT_EQ(users.at(buffer.region().address)++, 0);
        --users.at(buffer.region().address);
      }
    });
  }
}

std::optional<std::size_t> limit_from(const char* text) {
  setenv("OFFHAND_MEMORY_LIMIT", text, 1);
  return memory_limit_setting();
}

TEST(MemoryLimit, ReadsSizesAndRefusesNonsense) {
  EXPECT_EQ(limit_from("12345"), 12345U);
  EXPECT_EQ(limit_from("64k"), 65536U);
  EXPECT_EQ(limit_from("512M"), 512 * mebibyte);
  EXPECT_EQ(limit_from("512MB"), 512 * mebibyte);
  EXPECT_EQ(limit_from("8G"), 8 * gibibyte);
  EXPECT_EQ(limit_from("1.5GiB"), 1536 * mebibyte);
  for (const char* text :
       {"lots", "-1", "0", "G", "8X", "8GG", "1,5G", "50%", "nan", "inf", "99999999999T"}) {
    expect_message<Error>([&] { limit_from(text); }, {"OFFHAND_MEMORY_LIMIT", text});
  }
  EXPECT_EQ(limit_from(""), std::nullopt);
}

}  // namespace
}  // namespace offhand::runtime

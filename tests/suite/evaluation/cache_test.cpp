// A damaged, full or read-only kernel cache costs a compile and nothing else.
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

void evaluate_and_report() {
  EXPECT_EQ((oh::arange(3) + 1).to_vector(), (Ints{1, 2, 3}));
  EXPECT_EQ((oh::array({1.0f, 2.0f}) * 3).to_vector(), (Floats{3, 6}));
  std::puts(oh::stats().kernels_compiled > 0 ? "it compiled" : "it did not compile");
}

bool compiled(const Outcome& outcome) { return count_of("it compiled", outcome.output) == 1; }

Child start_with_cache(const std::string& path) {
  return Child({"OFFHAND_CACHE_DIR=" + path, "OFFHAND_CPU_TIER=compiler"});
}

off_t size_of_file(const std::string& path) {
  struct stat status {};
  EXPECT_EQ(stat(path.c_str(), &status), 0);
  return status.st_size;
}

void expect_one_warning(const Outcome& outcome) {
  EXPECT_TRUE(compiled(outcome));
  EXPECT_EQ(count_of("\n", outcome.errors), 1) << outcome.errors;
  EXPECT_EQ(count_of("OFFHAND_CACHE_DIR", outcome.errors), 1) << outcome.errors;
}

Outcome run_with_home(const std::string& home) {
  // A GPU driver would make the home folder, for a cache of its own.
  const ScratchFolder drivers;
  return Child({"HOME=" + home, "OFFHAND_CACHE_DIR", "XDG_CACHE_HOME", "OFFHAND_CPU_TIER=compiler",
                "CUDA_CACHE_PATH=" + drivers.path(), "__GL_SHADER_DISK_CACHE_PATH=" + drivers.path(),
                "MESA_SHADER_CACHE_DIR=" + drivers.path()})
      .finish();
}

TEST(Cache, SixteenProcessesFillOneEmptyCacheTogether) {
  if (in_child()) return evaluate_and_report();
  const ScratchFolder cache;
  std::vector<Child> children;
  for (int count = 0; count < 16; ++count) children.push_back(start_with_cache(cache.path()));
  for (Child& child : children) EXPECT_EQ(child.finish().errors, "");
  EXPECT_FALSE(compiled(start_with_cache(cache.path()).finish()));
}

TEST(Cache, DamagedEntriesAreRebuilt) {
  if (in_child()) return evaluate_and_report();
  const ScratchFolder cache;
  EXPECT_TRUE(compiled(start_with_cache(cache.path()).finish()));
  const std::function<void(const std::string&)> damages[] = {
      [](const std::string& file) { EXPECT_EQ(truncate(file.c_str(), size_of_file(file) / 2), 0); },
      [](const std::string& file) { EXPECT_EQ(truncate(file.c_str(), 0), 0); },
      [](const std::string& file) { std::fstream(file).seekp(size_of_file(file) * 3 / 4) << "damage"; },
  };
  for (const auto& damage : damages) {
    for (const std::string& file : cache.files()) damage(file);
    const Outcome outcome = start_with_cache(cache.path()).finish();
    EXPECT_TRUE(compiled(outcome));
    EXPECT_EQ(outcome.errors, "");
    EXPECT_FALSE(compiled(start_with_cache(cache.path()).finish()));
  }
}

TEST(Cache, AFolderThatOthersCanWriteIsNotTrusted) {
  if (in_child()) return evaluate_and_report();
  const ScratchFolder cache;
  start_with_cache(cache.path()).finish();
  ASSERT_EQ(chmod(cache.path().c_str(), 0777), 0);
  expect_one_warning(start_with_cache(cache.path()).finish());
}

TEST(Cache, LivesUnderTheHomeFolder) {
  if (in_child()) return evaluate_and_report();
  const ScratchFolder home;
  EXPECT_EQ(run_with_home(home.path()).errors, "");
  EXPECT_FALSE(compiled(run_with_home(home.path())));
}

TEST(Cache, AMissingOrBlockedHomeCostsOneWarning) {
  if (in_child()) return evaluate_and_report();
  const ScratchFolder home;
  expect_one_warning(run_with_home(home.path() + "/missing"));
  std::ofstream(home.path() + "/.cache") << "a file, where the folder would be";
  expect_one_warning(run_with_home(home.path()));
}

TEST(Cache, AReadOnlyHomeCostsOneWarning) {
  if (in_child()) return evaluate_and_report();
  if (geteuid() == 0) GTEST_SKIP() << "root can write anywhere";
  const ScratchFolder home;
  ASSERT_EQ(chmod(home.path().c_str(), 0500), 0);
  expect_one_warning(run_with_home(home.path()));
}

}  // namespace
}  // namespace suite

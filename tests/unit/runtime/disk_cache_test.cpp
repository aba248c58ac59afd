#include "runtime/cache/disk_cache.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "../../long_runs.hpp"
#include "../../process.hpp"
#include "runtime/cache/cache_folder.hpp"
#include "runtime/device/counters.hpp"

namespace offhand::runtime {
namespace {

namespace fs = std::filesystem;
using testing::in_child;
using testing::read_file;
using testing::write_file;

std::string code_for(const std::string& key) { return key + std::string(5000, '\0') + key; }

/// Asks for a kernel, checks it, and returns whether it had to be compiled.
bool compiles(const std::string& key) {
  const std::int64_t before = counters.kernels_compiled;
  EXPECT_EQ(cached_compile("kernel", key, [&] { return code_for(key); }), code_for(key));
  return counters.kernels_compiled > before;
}

void expect_one_warning_and_no_cache(const std::string& reason) {
  const std::string warnings = testing::standard_error_of([] {
    EXPECT_TRUE(compiles("a"));
    EXPECT_TRUE(compiles("a"));
  });
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, reason, warnings);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "Set OFFHAND_CACHE_DIR", warnings);
}

struct DiskCache : testing::WithFolder {
  void SetUp() override {
    WithFolder::SetUp();
    setenv("OFFHAND_CACHE_DIR", folder.c_str(), 1);
  }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> found;
    for (const auto& item : fs::directory_iterator(folder)) {
      if (item.path().extension() == ".offhand-kernel") found.push_back(item);
    }
    return found;
  }

  void age_everything() const {
    for (const auto& item : fs::directory_iterator(folder)) {
      fs::last_write_time(item, item.last_write_time() - std::chrono::hours(2));
    }
  }
};

TEST_F(DiskCache, CompilesEachKeyOnce) {
  EXPECT_TRUE(compiles("a"));
  EXPECT_TRUE(compiles("b"));
  EXPECT_FALSE(compiles("a"));
}

TEST_F(DiskCache, PassesOnAFailedCompile) {
  EXPECT_THROW(cached_compile("kernel", "a", []() -> std::string { throw std::range_error("no"); }),
               std::range_error);
  EXPECT_TRUE(compiles("a"));
}

TEST_F(DiskCache, RebuildsDamagedEntries) {
  compiles("a");
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 20), whole.substr(0, whole.size() / 2), whole + "x", flipped}) {
    write_file(entry, damaged);
    EXPECT_TRUE(compiles("a"));
    EXPECT_FALSE(compiles("a"));
  }
}

TEST_F(DiskCache, NeverServesAFuzzedEntry) {
  const CacheFolder cache(folder, 1 << 20);
  cache.store("key", "the code");
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  std::mt19937 random(1);
  for (std::int64_t round = testing::scaled(3000); round > 0; --round) {
    const std::string bytes =
        testing::mutated(whole, random, {"\n", " ", "0", "-1", "99999999999999999999", "key"});
    fs::remove(entry);
    write_file(entry, bytes);
    ASSERT_EQ(cache.find("key"), bytes == whole ? std::optional<std::string>("the code") : std::nullopt);
  }
}

TEST_F(DiskCache, EightProcessesOutliveThoseKilledWhileWriting) {
  const auto long_code = [](unsigned key) { return std::string(200'000, static_cast<char>('a' + key)); };
  const auto start_worker = [&](unsigned seed) {
    return testing::start_child([&] {
      // It is small, so that sweeps run all the time.
      const CacheFolder cache(folder, 2 << 20);
      for (std::mt19937 random(seed);;) {
        const unsigned key = random() % 16;
        const std::optional<std::string> found = cache.find(std::to_string(key));
        if (found && *found != long_code(key)) FAIL() << "an entry is torn";
        cache.store(std::to_string(key), long_code(key));
      }
    });
  };
  const auto kill_worker = [](pid_t worker) {
    int status = 0;
    kill(worker, SIGKILL);
    waitpid(worker, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << "it stopped by itself";
  };
  std::vector<pid_t> workers;
  while (workers.size() < 8) workers.push_back(start_worker(workers.size()));
  for (std::int64_t round = testing::scaled(40); round > 0; --round) {
    usleep(5000);
    kill_worker(std::exchange(workers[round % 8], start_worker(8 + round)));
  }
  std::ranges::for_each(workers, kill_worker);

  const CacheFolder cache(folder, 2 << 20);
  std::size_t whole = 0;
  for (unsigned key = 0; key < 16; ++key) whole += cache.find(std::to_string(key)) == long_code(key);
  EXPECT_EQ(whole, entries().size());
  EXPECT_GT(whole, 0U);
}

TEST_F(DiskCache, NeverServesAnotherKeysEntry) {
  compiles("a");
  const fs::path entry = entries().at(0);
  fs::remove(entry);
  compiles("b");
  fs::rename(entries().at(0), entry);
  EXPECT_TRUE(compiles("a"));
}

TEST_F(DiskCache, SixteenProcessesShareAnEmptyFolder) {
  std::vector<pid_t> children(16);
  for (pid_t& child : children) {
    child = testing::start_child([] {
      const auto compile_all = [] {
        for (int key = 0; key < 20; ++key) compiles(std::to_string(key));
      };
      EXPECT_EQ(testing::standard_error_of(compile_all), "");
    });
  }
  std::ranges::for_each(children, testing::expect_success);
  EXPECT_EQ(entries().size(), 20U);
  EXPECT_EQ(file_count(), 21);  // With the tally.
}

TEST_F(DiskCache, FollowsXdg) {
  in_child([&] {
    unsetenv("OFFHAND_CACHE_DIR");
    setenv("HOME", folder.c_str(), 1);
    setenv("XDG_CACHE_HOME", "relative", 1);
    compiles("a");
    EXPECT_EQ(fs::status(folder + "/.cache/offhand").permissions(), fs::perms::owner_all);
    setenv("XDG_CACHE_HOME", (folder + "/x/y").c_str(), 1);
    compiles("a");
    EXPECT_FALSE(fs::is_empty(folder + "/x/y/offhand"));
  });
}

TEST_F(DiskCache, WorksWithNoHome) {
  in_child([&] {
    unsetenv("OFFHAND_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", (folder + "/missing").c_str(), 1);
    expect_one_warning_and_no_cache("no home");
  });
  EXPECT_EQ(file_count(), 0);
}

TEST_F(DiskCache, WorksWhereNoFolderCanBeMade) {
  write_file(folder + "/file", "");
  setenv("OFFHAND_CACHE_DIR", (folder + "/file/cache").c_str(), 1);
  in_child([] { expect_one_warning_and_no_cache("Not a directory"); });
}

TEST_F(DiskCache, WorksOnAFullDisk) {
  in_child([] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit little = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &little);
    expect_one_warning_and_no_cache("too large");
  });
  EXPECT_EQ(file_count(), 0);
}

TEST_F(DiskCache, DistrustsAFolderThatOthersCanWrite) {
  compiles("a");
  for (const mode_t mode : {0770, 01777}) {
    chmod(folder.c_str(), mode);
    in_child([] { expect_one_warning_and_no_cache("other users can write"); });
  }
}

TEST_F(DiskCache, DistrustsAnotherUsersFolder) {
  compiles("a");
  if (chown(folder.c_str(), geteuid() + 1, getegid()) != 0)
    GTEST_SKIP() << "only root can give a folder away";
  in_child([] { expect_one_warning_and_no_cache("another user owns"); });
}

TEST_F(DiskCache, StaysWithinItsSizeAndKeepsWhatIsInUse) {
  constexpr std::size_t max_bytes = 256 << 10;
  const CacheFolder cache(folder, max_bytes);
  cache.store("favourite", "code");
  for (int key = 0; key < 200; ++key) {
    age_everything();
    ASSERT_EQ(cache.find("favourite"), "code");
    cache.store(std::to_string(key), std::string(8000, 'x'));
    std::size_t bytes = 0;
    for (const fs::path& entry : entries()) bytes += fs::file_size(entry);
    ASSERT_LE(bytes, max_bytes);
  }
  EXPECT_TRUE(cache.find("190"));
  EXPECT_FALSE(cache.find("0"));
}

TEST_F(DiskCache, SweepsStaleTemporariesAndNothingElse) {
  const std::string unfinished = folder + "/" + std::string(Replacement::prefix);
  write_file(unfinished + "stale", "");
  write_file(folder + "/notes.txt", std::string(100000, 'x'));
  age_everything();
  write_file(unfinished + "live", "");
  CacheFolder(folder, 32 << 10).store("a", "code");
  EXPECT_FALSE(fs::exists(unfinished + "stale"));
  EXPECT_TRUE(fs::exists(unfinished + "live"));
  EXPECT_TRUE(fs::exists(folder + "/notes.txt"));
}

}  // namespace
}  // namespace offhand::runtime

// The files here are made byte by byte. tests/npy checks every type and order against NumPy itself.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <offhand/offhand.hpp>
#include <thread>

#include "../long_runs.hpp"
#include "../process.hpp"

namespace oh = offhand;
namespace fs = std::filesystem;
using namespace std::string_literals;
using oh::testing::expect_message;
using oh::testing::read_file;
using oh::testing::write_file;

namespace {

using Shorts = std::vector<std::int16_t>;
const std::string one_to_six = "\1\0\2\0\3\0\4\0\5\0\6\0"s;

std::string npy(const std::string& header, const std::string& data = one_to_six, char version = 1) {
  const std::string length = {static_cast<char>(header.size()), static_cast<char>(header.size() >> 8), 0, 0};
  return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + header + data;
}

std::string header(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

struct Npy : oh::testing::WithFolder {
  std::string path() const { return folder + "/a.npy"; }

  template <class T = std::int16_t>
  oh::Array<T> load(const std::string& bytes) const {
    write_file(path(), bytes);
    return oh::load<T>(path());
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) const {
    expect_message<oh::Error>([&] { load(bytes); }, {cause, path()});
  }
};

TEST_F(Npy, ReadsEachWritersHeader) {
  for (const std::string& text : {
           header("'<i2'", "(2, 3)"),
           header("'=i2'", "(2L, 3L)"),
           header("'|i2'", "( 2 , 3 , )"),
           header("'int16'", "(2,3)"),
           header("'<h'", "(2, 3)") + std::string(1000, ' '),
           R"({"shape":(2,3),"fortran_order":False,"descr":"i2"})"s,
           "{u'fortran_order': False,\n\tu'descr': u'<i2', u'shape': (2, 3)}\0\0\n"s,
       }) {
    for (const char version : {1, 2, 3}) {
      const auto array = load(npy(text, one_to_six, version));
      EXPECT_EQ(array.shape(), oh::Shape(2, 3)) << text;
      EXPECT_EQ(array.to_vector(), Shorts({1, 2, 3, 4, 5, 6})) << text;
    }
  }
}

TEST_F(Npy, ReadsBigEndianElements) {
  EXPECT_EQ(load(npy(header("'>i2'", "(2,)"), "\1\2\xff\xfe")).to_vector(), Shorts({258, -2}));
  EXPECT_EQ(load<float>(npy(header("'>f4'", "()"), "\x3f\xc0\0\0"s)).item(), 1.5F);
}

TEST_F(Npy, FortranOrderGivesARowMajorArray) {
  const auto array = load(npy(header("'<i2'", "(2, 3)", "True")));
  EXPECT_EQ(array.shape(), oh::Shape(2, 3));
  oh::reshape(array, {6})(1) = 9;  // Refused if the reshape has to copy.
  EXPECT_EQ(array.to_vector(), Shorts({1, 9, 5, 2, 4, 6}));
}

TEST_F(Npy, AnyNonZeroByteIsTrue) {
  oh::save(path(), load<bool>(npy(header("'|b1'", "(3,)"), "\0\2\xff"s)));
  EXPECT_TRUE(read_file(path()).ends_with("\n\0\1\1"s));
}

TEST_F(Npy, LoadsTheFilesOwnTypeAndNoOther) {
  write_file(path(), npy(header("'<i2'", "(6,)")));
  const oh::AnyArray any = oh::load(path(), oh::Device("cpu"));
  EXPECT_EQ(any.dtype(), oh::DType::int16);
  EXPECT_EQ(any.device().name(), "cpu");
  expect_message<oh::Error>([&] { oh::load<float>(path()); }, {"int16", "float32", path()});
}

TEST_F(Npy, EveryPrefixOfAFileIsTruncated) {
  const std::string whole = npy(header("'<i2'", "(6,)"));
  for (std::size_t size = 0; size < whole.size(); ++size) expect_refusal(whole.substr(0, size), "truncated");
}

TEST_F(Npy, WarnsOfBytesAfterTheArray) {
  const auto load_five = [&] { EXPECT_EQ(load(npy(header("'<i2'", "(5,)"))).size(), 5); };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "2 more bytes", oh::testing::standard_error_of(load_five));
}

TEST_F(Npy, NamesForeignFiles) {
  expect_refusal("PK\3\4\x2d\0\0\0"s, ".npz");
  expect_refusal("\x1f\x8b\x08\0\0\0\0"s, "gzip");
  expect_refusal("\x80\4\x95\0\0\0\0"s, "pickle");
  expect_refusal("version https://git-lfs.github.com/spec/v1\n", "Git LFS");
  expect_refusal("spot,strike\n1.5,2\n", "CSV");
  expect_refusal(one_to_six, "magic");
  expect_refusal(npy(header("'<i2'", "(6,)"), one_to_six, 4), "version 4.0");
  expect_message<oh::Error>([&] { oh::load(folder + "/missing.npy"); }, {"missing.npy", "No such file"});
  expect_message<oh::Error>([&] { oh::load(folder); }, {"Is a directory"});
}

TEST_F(Npy, NamesForeignTypes) {
  expect_refusal(npy(header("'|O'", "(1,)")), "objects");
  expect_refusal(npy(header("'<U3'", "(1,)")), "strings");
  expect_refusal(npy(header("'<M8[ns]'", "(1,)")), "datetimes");
  expect_refusal(npy(header("'<i3'", "(1,)")), "'<i3'");
  expect_refusal(npy(header("[('x', '<i2')]", "(1,)")), "structured");
}

TEST_F(Npy, RefusesDamagedHeadersBeforeItAllocates) {
  std::string many_axes = "(";
  for (int axis = 0; axis < 65; ++axis) many_axes += "1,";
  const std::int64_t peak = oh::stats().peak_bytes;
  expect_refusal(npy(header("'<i2'", "(4000000000,)")), "needs 8000000000 bytes of data, but it has 12");
  expect_refusal(npy(header("'<i2'", "(4294967296, 4294967296)")), "too large");
  expect_refusal(npy(header("'<i2'", "(0, 4294967296, 4294967296)")), "too large");
  expect_refusal(npy(header("'<i2'", "(99999999999999999999,)")), "too large");
  expect_refusal(npy(header("'<i2'", "(-6,)")), "negative");
  expect_refusal(npy(header("'<i2'", many_axes + ")")), "64 axes");
  expect_refusal(npy(header("'<i2'", "(2.5,)")), "damaged");
  expect_refusal(npy(header("'<i2'", "(6,)", "None")), "True or False");
  expect_refusal(npy(header("'<i2'", "(6,), 'shape': (5,)")), "repeated key 'shape'");
  expect_refusal(npy(header("'<i2'", "(6,)") + "\r"), "line ends");
  expect_refusal(npy("{'descr': '<i2', 'fortran_order': False}"), "no 'shape'");
  expect_refusal(npy("{'descr': '<i2"), "quoted string");
  expect_refusal("\x93NUMPY\2\0\xff\xff\xff\xff{"s, "4294967295 bytes long");
  EXPECT_EQ(oh::stats().peak_bytes, peak);
}

TEST_F(Npy, AFuzzedFileLoadsOrIsRefusedByName) {
  const std::vector<std::string> words = {"(",
                                          ")",
                                          ",",
                                          "'",
                                          "{",
                                          "}",
                                          "[",
                                          ":",
                                          "-",
                                          "0",
                                          "1",
                                          "\\",
                                          "\xff",
                                          "True",
                                          "()",
                                          "<f2",
                                          ">u2",
                                          "|b1",
                                          "c16",
                                          "4294967296",
                                          "9223372036854775807",
                                          std::string(70, ','),
                                          "1,1,1,1,1,1,"};
  std::mt19937 random(1);
  int loaded = 0;
  for (std::int64_t round = oh::testing::scaled(3000); round > 0; --round) {
    const std::string text = header("'<i2'", "(2, 3)", round % 2 == 0 ? "True" : "False");
    const char version = static_cast<char>(round % 3 + 1);
    // Two times in three, the header's length is kept right, so that the parser is reached.
    const std::string bytes = random() % 3 == 0
                                  ? oh::testing::mutated(npy(text, one_to_six, version), random, words)
                                  : npy(oh::testing::mutated(text, random, words), one_to_six, version);
    fs::remove(path());  // Overwriting makes a file system flush.
    write_file(path(), bytes);
    oh::testing::standard_error_of([&] {
      try {
        const oh::AnyArray array = oh::load(path());
        EXPECT_LT(array.size(), std::ssize(bytes)) << testing::PrintToString(bytes);
        oh::eval(array);
        ++loaded;
      } catch (const oh::Error& error) {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, path(), error.what()) << testing::PrintToString(bytes);
      }
    });
  }
  EXPECT_GT(loaded, 0);
}

TEST_F(Npy, SavesAViewInRowMajorOrder) {
  oh::save(path(), oh::transpose(oh::array(Shorts{1, 3, 5, 2, 4, 6}, {2, 3})));
  const std::string dictionary = "{'descr': '<i2', 'fortran_order': False, 'shape': (3, 2), }";
  EXPECT_EQ(read_file(path()), npy(dictionary + std::string(117 - dictionary.size(), ' ') + '\n'));
}

// What users have stored: these bytes must load in every release.
TEST_F(Npy, LoadsAFileThatTheFirstReleaseSaved) {
  const std::string stored = "\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }"s +
                             std::string(58, ' ') + "\n\0\0\xc0\x3f\0\0\0\xc0"s;
  const auto array = load<float>(stored);
  EXPECT_EQ(array.shape(), oh::Shape(1, 2));
  EXPECT_EQ(array.to_vector(), (std::vector{1.5F, -2.0F}));
  oh::save(path(), array);
  EXPECT_EQ(read_file(path()), stored);
}

TEST_F(Npy, KeepsTheShapesOfScalarsAndEmptyArrays) {
  for (const oh::Shape& shape : {oh::Shape{}, oh::Shape{0}, oh::Shape{3, 0, 2}}) {
    oh::save(path(), oh::full(shape, 2.5));
    const auto loaded = oh::load<double>(path());
    EXPECT_EQ(loaded.shape(), shape);
    EXPECT_EQ(loaded.to_vector(), std::vector(shape.empty() ? 1 : 0, 2.5));
  }
}

TEST_F(Npy, SavingFollowsLinksAndKeepsPermissions) {
  const std::string link = folder + "/link.npy";
  fs::create_symlink("a.npy", link);
  oh::save(link, oh::array({1}));
  chmod(path().c_str(), 0640);
  oh::save(link, oh::array({2}));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(path()).permissions(), fs::perms{0640});
  EXPECT_EQ(oh::load<int>(path()).item(), 2);
}

TEST_F(Npy, SavingToARedirectedOutputKeepsWhatIsThere) {
  const auto numbers = oh::array({1, 2}, oh::Device("cpu"));
  oh::save(path(), numbers);
  const std::string log = folder + "/log";
  write_file(log, "before\n");
  oh::testing::in_child([&] {
    dup2(open(log.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
    oh::save("/dev/stdout", numbers);
    ASSERT_EQ(write(STDOUT_FILENO, "after", 5), 5);
  });
  EXPECT_EQ(read_file(log), "before\n" + read_file(path()) + "after");
}

TEST_F(Npy, AFileThatIsOpenGetsTheBytes) {
  for (const std::string& old : {""s, std::string(1000, 'x')}) {
    write_file(path(), old);
    const int descriptor = open(path().c_str(), O_RDWR);
    oh::save(path(), oh::array({1, 2}));
    EXPECT_EQ(oh::load<int>("/proc/self/fd/" + std::to_string(descriptor)).to_vector(), (std::vector{1, 2}));
    EXPECT_EQ(lseek(descriptor, 0, SEEK_END), 128 + 8);
    close(descriptor);
  }
}

TEST_F(Npy, AWriteWaitsForAnotherThreadsSave) {
  const auto numbers = oh::zeros<int>({50'000});
  std::atomic<bool> is_saving = true;
  const std::jthread saver([&] {
    for (int round = 0; round < 20; ++round) {
      oh::save(path(), numbers);
      const auto [low, high] = std::ranges::minmax(oh::load<int>(path()).to_vector());
      EXPECT_EQ(low, high);
    }
    is_saving = false;
  });
  while (is_saving) EXPECT_NO_THROW(numbers += 1; oh::sync());
}

TEST_F(Npy, PassesThroughAPipe) {
  ASSERT_EQ(mkfifo(path().c_str(), 0600), 0);
  const std::vector<int> numbers(100'000, 7);
  const std::jthread writer([&] { oh::save(path(), oh::array(numbers)); });
  EXPECT_EQ(oh::load<int>(path()).to_vector(), numbers);
  EXPECT_TRUE(fs::is_fifo(path()));
}

TEST_F(Npy, AFailedSaveLeavesTheOldFileWhole) {
  write_file(path(), "old");
  const auto large = oh::array(std::vector(100'000, 0), oh::Device("cpu"));
  oh::testing::in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit full_disk = {4096, 4096};
    setrlimit(RLIMIT_FSIZE, &full_disk);
    expect_message<oh::Error>([&] { oh::save(path(), large); }, {path(), "too large"});
  });

  const auto table = oh::array({1, 2});
  EXPECT_THROW(oh::save(path(), oh::map([&](auto i) { return table.at(i); }, table)), oh::IndexError);
  expect_message<oh::Error>([&] { oh::save(path(), oh::ones<oh::bfloat16>({2})); },
                            {"bfloat16", "cast<float>"});
  expect_message<oh::Error>([&] { oh::save(folder + "/no/a.npy", table); }, {"no/a.npy", "No such file"});
  expect_message<oh::Error>([&] { oh::save(folder, table); }, {"Is a directory"});
  EXPECT_EQ(read_file(path()), "old");
  EXPECT_EQ(file_count(), 1);
}

}  // namespace

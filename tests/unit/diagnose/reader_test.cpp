#include "diagnose/logs/reader.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "health/nvml/source.hpp"

namespace offhand::diagnose {
namespace {

TEST(Catalogue, EachEntryIsWholeAndListedOnce) {
  std::set<std::string> codes;
  for (const Entry& listed : catalogue()) {
    EXPECT_TRUE(codes.insert(listed.code).second) << listed.code;
    EXPECT_EQ(listed.meaning().empty(), listed.family() == "sign") << listed.code;
    EXPECT_EQ(listed.next_step().empty(), listed.culprit == Culprit::none) << listed.code;
  }
}

TEST(Catalogue, TheStickyCudaErrorsAreTheHeadersAndThreeMore) {
  const std::set<int> sticky = {214, 220, 226, 700, 702, 710, 714, 715,
                                716, 717, 718, 719, 721, 810, 911, 999};
  for (int number = 0; number < 1000; ++number)
    EXPECT_EQ(entry("cuda", number).has(Trait::sticky), sticky.contains(number)) << number;
}

TEST(Catalogue, AdviceInAnErrorIsNotReadAsASecondFault) {
  for (const Entry& listed : catalogue()) {
    if (listed.culprit == Culprit::none || (listed.family() != "cuda" && listed.family() != "vulkan"))
      continue;
    EXPECT_TRUE(explain("an error\n" + advice(listed)).findings.empty()) << listed.code;
  }
}

TEST(Catalogue, NoOtherVendorsCardGetsNvidiasTools) {
  for (const Entry& listed : catalogue()) {
    const bool has_own_conditions = listed.family() == "reading" || listed.family() == "health";
    for (const Vendor vendor : {Vendor::amd, Vendor::intel}) {
      const bool can_be_meant = listed.vendor == Vendor::unknown || listed.vendor == vendor ||
                                (vendor == Vendor::amd && listed.has(Trait::hip));
      if (!can_be_meant || has_own_conditions) continue;
      for (const char* word : {"nvidia", "NVIDIA", "CUDA", "cuda", "compute-sanitizer", "compute capability"})
        EXPECT_EQ(listed.next_steps[vendor].find(word), std::string::npos) << listed.code << ": " << word;
    }
  }
}

TEST(LogReader, ReadsAJournalsArrayOfBytesOfAnyLength) {
  std::string log = "{\n\"MESSAGE\" : [\n";
  for (const char letter : std::string(200'000, ' ') + "i915 0000:00:02.0: GPU HANG: ecode 9:1:0")
    log += fmt::format("  {},\n", int{letter});
  EXPECT_EQ(explain(log + "]\n}\n").gpu, "0000:00:02.0");
}

TEST(LogReader, FindsAMessageAnywhereInAVeryLongLine) {
  const std::string message = " NVRM: Xid (PCI:0000:03:00): 119, Timeout ";
  for (std::size_t before = (64 << 10) - 50; before < (64 << 10) + 2; ++before) {
    const Explanation found = explain("\n" + std::string(before, 'x') + message + std::string(1000, 'y'));
    ASSERT_EQ(found.findings.size(), 1) << before;
    EXPECT_EQ(found.findings[0].code, "xid:119");
    EXPECT_EQ(found.findings[0].line, 2);
  }
}

TEST(LogReader, KeepsABoundedNumberOfFindingsAndStillSeesTheLastFault) {
  LogReader reader;
  for (int line = 0; line < 5000; ++line)
    reader.feed(
        fmt::format("[{}.000000] NVRM: Xid (PCI:{:04x}:03:00): {}, x\n", 1000 * line, line, 200 + line));
  reader.feed("NVRM: Xid (PCI:0000:04:00): 79, x\n");
  const Explanation found = reader.finish();
  EXPECT_LT(found.findings.size(), 2500);
  EXPECT_EQ(found.culprit, Culprit::hardware);
  EXPECT_EQ(found.gpu, "0000:04:00");
}

TEST(LogReader, ReadsEveryLineOfManyBatchesOnceAndInOrder) {
  for (const std::launch policy : {std::launch::deferred, std::launch::async}) {
    LogReader reader(policy);
    for (int line = 1; line <= 40'000; ++line) {
      const int xid = line == 25'001 ? 79 : 45;
      reader.feed(line % 2 == 0 ? "step done\n" : fmt::format("NVRM: Xid (PCI:0000:03:00): {}, x\n", xid));
    }
    reader.feed("NVRM: Xid (PCI:0000:03:00): 154, x");
    std::string seen;
    for (const Finding& finding : reader.finish().findings)
      seen += fmt::format("{} at {} x{}; ", finding.code, finding.line, finding.count);
    EXPECT_EQ(seen, "xid:45 at 1 x19999; xid:79 at 25001 x1; xid:154 at 40001 x1; ");
  }
}

TEST(LogReader, ManyCorrectedLinkErrorsMatterOnlyAtAGpu) {
  const auto flood = [](const char* device) {
    std::string log;
    for (int line = 0; line < 20; ++line)
      log += fmt::format("pcieport 0000:00:03.1: PCIe Bus Error: severity=Corrected\n{}\n", device);
    return explain(log).culprit;
  };
  EXPECT_EQ(flood("nvidia 0000:07:00.0: PCIe Bus Error: severity=Corrected"), Culprit::hardware);
  EXPECT_EQ(flood("iwlwifi 0000:07:00.0: PCIe Bus Error: severity=Corrected"), Culprit::none);
  EXPECT_EQ(flood(""), Culprit::undetermined);
}

TEST(Monitor, GivesUpOnADriverThatHangs) {
  setenv("NVML_DOUBLE", "power=hang", 1);
  Monitor monitor(NvmlSource(), 1, 1);
  const Result result = assess_nvml(monitor.stop());
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.detail, "it gave no answer in 1 s");
}

}  // namespace
}  // namespace offhand::diagnose

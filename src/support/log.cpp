// Nothing here takes a lock or has a destructor, so it works after `fork` and at exit.
#include "support/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

namespace offhand {
namespace {

constexpr std::array<std::string_view, 4> topic_names = {"kernel", "compile", "transfer", "ir"};
constexpr unsigned unread = ~0U;

struct Warned {
  std::string topic;
  const Warned* earlier;
};

constinit std::atomic<const Warned*> latest_warned = nullptr;
constinit std::atomic<unsigned> wanted_topics = unread;

unsigned topics_named(std::string_view word) {
  if (word == "1" || word == "all")
    return (1U << static_cast<unsigned>(LogTopic::ir)) - 1;  // The IR would bury the rest.
  for (std::size_t topic = 0; topic < topic_names.size(); ++topic) {
    if (word == topic_names[topic]) return 1U << topic;
  }
  if (!word.empty() && word != "0") {
    warn_once("OFFHAND_LOG",
              fmt::format("OFFHAND_LOG takes kernel, compile, transfer, ir or all, but has \"{}\"", word));
  }
  return 0;
}

unsigned read_topics() {
  const char* setting = std::getenv("OFFHAND_LOG");
  const std::string_view list = setting != nullptr ? setting : "";
  unsigned topics = 0;
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find_first_of(", ", start), list.size());
    topics |= topics_named(list.substr(start, end - start));
    start = end + 1;
  }
  return topics;
}

}  // namespace

void warn(std::string_view message) {
  // One write keeps the lines of several threads whole, and unlike fmt::print it never throws.
  const std::string line = fmt::format("offhand: {}\n", message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void warn_once(std::string_view topic, std::string_view message) {
  const Warned* latest = latest_warned.load();
  while (true) {
    for (const Warned* seen = latest; seen != nullptr; seen = seen->earlier) {
      if (seen->topic == topic) return;
    }
    auto entry = std::make_unique<Warned>(Warned{std::string(topic), latest});
    if (latest_warned.compare_exchange_strong(latest, entry.get())) {
      static_cast<void>(entry.release());
      return warn(message);
    }
  }
}

bool logs(LogTopic topic) {
  unsigned topics = wanted_topics.load(std::memory_order_relaxed);
  if (topics == unread) wanted_topics = topics = read_topics();
  return (topics >> static_cast<unsigned>(topic) & 1U) != 0;
}

void log(LogTopic topic, std::string_view message) {
  if (logs(topic)) warn(fmt::format("[{}] {}", topic_names[static_cast<std::size_t>(topic)], message));
}

}  // namespace offhand

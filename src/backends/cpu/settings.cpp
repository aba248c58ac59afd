#include "backends/cpu/settings.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

#include "offhand/errors.hpp"
#include "support/thread_pool.hpp"

namespace offhand::backends::cpu {
namespace {

std::string_view setting(const char* name) {
  const char* text = std::getenv(name);
  return text ? text : "";
}

Tier chosen_tier() {
  const std::string_view text = setting("OFFHAND_CPU_TIER");
  if (text.empty()) return Tier::automatic;
  if (text == "interpreter") return Tier::interpreter;
  if (text == "compiler") return Tier::compiler;
  throw DeviceError(fmt::format("cpu: OFFHAND_CPU_TIER must be interpreter or compiler, but is {:?}", text));
}

}  // namespace

Settings Settings::read() { return {chosen_threads(), chosen_tier(), std::string(setting("OFFHAND_CC"))}; }

}  // namespace offhand::backends::cpu

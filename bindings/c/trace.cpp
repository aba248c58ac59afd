#include "trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "status.hpp"

namespace offhand::c {
namespace {

constinit std::atomic<std::uint32_t> traces_opened = 0;

/// Empty places after the parameters and the results, so that a callback written for more gets a status.
constexpr std::size_t spare_values = 16;

}  // namespace

constinit thread_local Trace* Trace::current_ = nullptr;

Trace::Trace(const char* operation) : operation_(operation), serial_(++traces_opened) {
  constexpr std::size_t usual_length = 16;
  entries_.reserve(usual_length);
  current_ = this;
}

Trace::~Trace() { current_ = nullptr; }

offhand_value Trace::name(Entry entry) {
  entries_.push_back(entry);
  return {std::uint64_t{serial_} << 32 | entries_.size()};
}

const Trace::Entry& Trace::entry(offhand_value value, const char* operation) const {
  const auto place = static_cast<std::uint32_t>(value.id);
  if (value.id >> 32 == serial_ && place >= 1 && place <= entries_.size()) return entries_[place - 1];
  throw Error(
      fmt::format("{}: a value must be a parameter or a result of offhand_trace in the same function, but {}",
                  operation, value.id == 0 ? "one was never set" : "one comes from elsewhere"));
}

detail::AnyValue Trace::variable(offhand_value value, const char* operation) const {
  if (const auto* found = std::get_if<detail::AnyValue>(&entry(value, operation))) return *found;
  throw Error(fmt::format("{}: a local array is not one value; \"at\" loads its elements", operation));
}

detail::AnyLocal Trace::local(offhand_value value, const char* operation) const {
  if (const auto* found = std::get_if<detail::AnyLocal>(&entry(value, operation))) return *found;
  throw Error(
      fmt::format("{}: `table` must be an array or a result of \"local\", but is one value", operation));
}

std::vector<detail::AnyValue> Trace::run(Function function, detail::AnyValues parameters,
                                         std::size_t result_count) {
  std::vector<offhand_value> values(parameters.size() + result_count + 2 * spare_values);
  std::ranges::transform(parameters, values.begin(),
                         [&](detail::AnyValue parameter) { return name(parameter); });
  const std::span<offhand_value> results = std::span(values).last(result_count + spare_values);
  const offhand_frame frame = {values.data(), parameters.size(), results.data(), result_count,
                               function.context};

  const offhand_status returned = function.callback(&frame);
  if (status != OFFHAND_OK) throw Failure(status, offhand_message());
  if (returned != OFFHAND_OK)
    throw Failure(returned, fmt::format("{}: the callback returned status {}", operation_, returned));

  std::vector<detail::AnyValue> variables;
  variables.reserve(result_count);
  for (std::size_t which = 0; which < results.size(); ++which) {
    const bool is_wanted = which < result_count;
    if (is_wanted != (results[which].id != 0)) {
      throw Error(fmt::format("{}: the callback must set {} results, but {} results[{}]", operation_,
                              result_count, is_wanted ? "did not set" : "set", which));
    }
    if (is_wanted) variables.push_back(variable(results[which], operation_));
  }
  return variables;
}

}  // namespace offhand::c

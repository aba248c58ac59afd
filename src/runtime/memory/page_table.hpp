#pragma once

#include <cstdint>
#include <map>

#include "runtime/memory/span.hpp"

namespace offhand::runtime {

struct PageState {
  /// Which sides have its values. With neither, it still holds the array's first value.
  bool on_host = false;
  bool on_device = false;
  /// Which sides hold memory for it.
  bool host_memory = false;
  bool device_memory = false;
  std::uint64_t last_claim = 0;

  friend bool operator==(const PageState&, const PageState&) = default;
};

/// The states of an array's pages, as runs, so that its cost follows the use and not the size.
class PageTable {
 public:
  explicit PageTable(std::size_t bytes) : runs_{{0, {}}, {bytes, {}}} {}

  /// Calls `look(part, state)` on the parts of `span`, in order.
  template <class Look>
  void each(Span span, Look look) const {
    if (span.empty()) return;
    for (auto run = std::prev(runs_.upper_bound(span.begin)); run->first < span.end; ++run)
      look(span.within({run->first, std::next(run)->first}), run->second);
  }

  /// The same, but `change` may alter the state.
  template <class Change>
  void update(Span span, Change change) {
    if (span.empty()) return;
    const auto first = split(span.begin);
    const auto last = split(span.end);
    for (auto run = first; run != last; ++run) change(Span{run->first, std::next(run)->first}, run->second);
    join(first, last);
  }

 private:
  using Runs = std::map<std::size_t, PageState>;

  Runs::iterator split(std::size_t at) {
    const auto run = std::prev(runs_.upper_bound(at));
    return run->first == at ? run : runs_.emplace_hint(std::next(run), at, run->second);
  }

  void join(Runs::iterator run, Runs::iterator last) {
    for (const auto end = std::next(last); run != end;) {
      const bool is_inner = run != runs_.begin() && std::next(run) != runs_.end();
      run = is_inner && std::prev(run)->second == run->second ? runs_.erase(run) : std::next(run);
    }
  }

  Runs runs_;  ///< by their starts; the last only marks the end
};

}  // namespace offhand::runtime

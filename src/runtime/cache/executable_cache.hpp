#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runtime/device/backend.hpp"

namespace offhand::runtime {

/// One device's most recently used kernels.
class ExecutableCache {
 public:
  static constexpr std::size_t max_entries = 2048;
  static constexpr std::size_t max_identity_bytes = std::size_t{64} << 20;

  ExecutableCache(Backend& backend, Queue& queue) : backend_(backend), queue_(queue) {}

  std::shared_ptr<Executable> find_or_compile(const ir::Kernel& kernel);
  struct Entry {
    std::string identity;
    std::shared_ptr<Executable> executable;
  };

  /// Each distinct one, once.
  std::vector<ir::Kernel> missing(std::span<const ir::Kernel* const> kernels) const;
  /// On several threads, and with no need of the device's lock. What fails here is left for `find_or_compile`
  /// to try again and report.
  std::vector<Entry> compile_all(std::span<const ir::Kernel> kernels) const;
  void add_all(std::vector<Entry> entries);

 private:
  const Entry& add(Entry entry);
  void make_room();

  Backend& backend_;
  Queue& queue_;
  std::list<Entry> newest_first_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_identity_;
  std::size_t identity_bytes_ = 0;
};

}  // namespace offhand::runtime

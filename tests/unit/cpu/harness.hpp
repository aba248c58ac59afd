#pragma once

#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "backends/cpu/provider.hpp"
#include "ir/builder.hpp"

namespace offhand::cpu_test {

/// Sets an environment variable for a scope.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  Setting(const Setting&) = delete;
  ~Setting() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

inline constexpr const char* tiers[] = {"interpreter", "compiler"};

struct Cpu {
  explicit Cpu(const char* tier, const char* threads = "3") {
    const Setting chosen_tier("OFFHAND_CPU_TIER", tier), chosen_threads("OFFHAND_THREADS", threads);
    backend = backends::cpu::provider().open(0);
    queue = backend->make_queue();
  }

  void run(const ir::Kernel& kernel, const std::vector<std::uint64_t>& arguments, std::int64_t blocks = 1,
           double work = 1e9) {
    // As a device does, since a compile in the background ends with its executable.
    std::unique_ptr<runtime::Executable>& executable = executables[{
        reinterpret_cast<const char*>(kernel.code.data()), kernel.code.size() * sizeof kernel.code[0]}];
    if (!executable) executable = backend->compile(kernel);
    queue->launch(*executable, {.blocks = blocks, .arguments = arguments, .work = work});
    queue->wait();
  }

  std::unique_ptr<runtime::Backend> backend;
  std::unique_ptr<runtime::Queue> queue;
  std::map<std::string, std::unique_ptr<runtime::Executable>> executables;
};

template <class T>
std::uint64_t address(const std::vector<T>& elements) {
  return reinterpret_cast<std::uint64_t>(elements.data());
}

template <class T>
constexpr DType dtype() {
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  const int rank = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8) + rank);
}

/// Any two NaNs count as the same.
template <class T>
bool same_bits(T a, T b) {
  return std::memcmp(&a, &b, sizeof a) == 0 || (a != a && b != b);
}

/// A kernel under construction, whose globals and parameters take slots in the order in which they are made.
struct Tasks : ir::Builder {
  Tasks() : Builder("test", ir::Model::tasks, 1) {}

  ir::Memory input(DType type) { return global(type, add_slot(), ir::read_only); }
  ir::Memory output(DType type, int flags = 0) { return global(type, add_slot(), flags); }
  ir::Value number(DType type = DType::int64) { return parameter(type, add_slot()); }

  /// Covers [0, count) with blocks of `per_block` lanes.
  void each(ir::Value count, std::int64_t per_block, const IndexedBody& body) {
    const ir::Value begin = block_index() * per_block;
    lanes(begin, minimum(begin + per_block, count), body);
  }
};

}  // namespace offhand::cpu_test

// A step as pieces, each with copies of what it touches of the arrays that stay on the host.
#pragma once

#include <optional>
#include <vector>

#include "exec/plans/steps.hpp"
#include "runtime/memory/span.hpp"

namespace offhand::exec {

/// Elements of an array, which lie in row-major order at `offset` in a piece's slot of memory.
struct Transfer {
  int value;
  DType dtype;
  graph::Layout layout;
  std::size_t offset;

  /// Whether its runs are so short that the host must pack them.
  bool is_scattered() const;
};

struct Piece {
  /// After the snapshot's, its value numbers name the partial results, and then the areas.
  lower::Program program;
  std::vector<std::shared_ptr<runtime::Executable>> executables;
  std::vector<runtime::Span> areas;  ///< of the slot
  std::vector<Transfer> loads;
  std::vector<Transfer> stores;

  std::size_t bytes() const { return areas.empty() ? 0 : areas.back().end; }
};

struct Pieces {
  struct Request {
    std::vector<int> paged;     ///< values
    std::vector<int> streamed;  ///< those of them that stay on the host
    std::int64_t points = 0;    ///< for each piece

    friend bool operator==(const Request&, const Request&) = default;
  };

  Request request;
  std::vector<std::int64_t> partial_bytes;
  std::vector<Piece> all;
  std::size_t slot_bytes = 0;

  std::size_t least_bytes() const;
};

/// Compiles them all. It gives up, leaving just enough to tell `least_bytes`, once they exceed `budget`.
Pieces cut_step(runtime::Device& device, const graph::Snapshot& snapshot, const Step& step,
                const Pieces::Request& request, std::size_t budget);

/// Whether some operation of the step indexes the value.
bool is_indexed(const graph::Snapshot& snapshot, const Step& step, int value);
/// Whether every byte of the touch is written, whatever it held.
bool overwrites(const graph::Snapshot& snapshot, const Step& step, const lower::BufferAccess& access);

}  // namespace offhand::exec

#pragma once

#include <optional>
#include <vector>

#include "exec/paging/pieces.hpp"
#include "runtime/memory/pages.hpp"

namespace offhand::exec {

/// Readies the paged arrays of one step. If their pages fit on the device they go there. If not, they stay on
/// the host and the step runs in pieces, whose uploads, kernels and downloads overlap.
class PagedStep {
 public:
  /// `regions` has one for each of the snapshot's values. The step's results have their storage.
  PagedStep(runtime::Device& device, const graph::Snapshot& snapshot, const Step& step,
            std::vector<runtime::Region>& regions);

  /// Takes all the memory that the step needs, and sets the regions. It changes no value.
  void prepare();
  /// Null if the step runs whole.
  const Pieces* pieces() const { return pieces_.get(); }
  /// Before and after the launches of each piece, in order.
  void load(const Piece& piece);
  void store(const Piece& piece);
  void finish();

 private:
  struct Operand {
    int value;
    runtime::Pages* pages;
    bool is_indexed;
    std::vector<runtime::Span> all, read, written, overwritten;
    bool is_streamed = false;
  };

  void add_access(const lower::BufferAccess& access);
  std::size_t touched_bytes() const;
  bool fits() const;
  void choose_streamed(bool was_refused);
  /// These throw `OutOfMemory`.
  void bring_to_device();
  void allocate_scratch();
  void cut(std::size_t piece_bytes);
  void allocate_slots();
  void bring_to_host();
  void start_again();
  runtime::Pages& pages_of(const Transfer& transfer) const;

  runtime::Device& device_;
  runtime::Allocator& allocator_;
  const graph::Snapshot& snapshot_;
  const Step& step_;
  std::vector<runtime::Region>& regions_;

  std::vector<Operand> operands_;
  std::optional<runtime::PageClaim> claim_;
  std::vector<runtime::Buffer> scratch_;
  std::shared_ptr<const Pieces> pieces_;
  std::vector<runtime::Buffer> slots_;
  std::size_t turn_ = 0;
  runtime::Region slot_;
  std::vector<std::byte> packed_;
};

}  // namespace offhand::exec

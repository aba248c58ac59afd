// The storage of a paged array. Spans count its bytes, and act on the pages that they meet.
#pragma once

#include <array>
#include <optional>

#include "runtime/memory/allocator.hpp"
#include "runtime/memory/host_memory.hpp"
#include "runtime/memory/page_table.hpp"

namespace offhand::runtime {

class Marks;

/// Hold the device's lock, except to destroy it. Whatever throws leaves every value on at least one side.
class Pages {
 public:
  /// Every element starts as `first`. A `derived` array is mostly used whole and briefly, so it takes one
  /// block of the pool where it can, which is far quicker than committing pages.
  Pages(Device& device, std::size_t bytes, Label label, Scalar first = {}, bool derived = false);
  Pages(const Pages&) = delete;
  ~Pages();

  const PageTable& table() const { return table_; }
  Span whole() const { return {0, bytes_}; }
  Span pages_of(Span span) const { return span.widened(page_bytes).within(whole()); }
  /// Whether the device's side is one block, or would be.
  bool is_eager() const;
  bool has_block() const { return block_.region().bytes > 0; }
  bool is_on_device(Span span) const;

  // Kernels use pages in this order, under a `PageClaim`: to_device, launch, device_wrote.

  struct Cost {
    std::size_t bytes = 0;    ///< of the device's memory
    std::size_t missing = 0;  ///< those that it does not hold yet
  };
  /// The spans share no page.
  Cost cost_of(std::span<const Span> spans) const;
  void claim(Span span);
  /// Throws if the device is the host, and that has no room.
  void expect_room_to_write(Span span) const;
  /// With `overwritten`, pages that lie wholly in the span get memory but no values.
  void to_device(Span span, bool overwritten = false);
  /// The whole array, as kernels see it. It can change while no page is claimed or lent.
  Region region() const;
  void device_wrote(Span span);
  /// Gives back the memory of stale pages.
  void tidy(Span span);

  // The host uses them in this order: to_host and wait_for_host_side; if it writes, host_will_write and
  // host_wrote; then tidy.

  /// Adds the work that those would wait for.
  void find_conflicts(Span span, bool writes, Marks& marks);
  std::size_t missing_on_host(Span span) const;
  /// The whole array.
  std::byte* host();
  /// Without `touches`, pages that are nowhere stay so.
  void to_host(Span span, bool touches = true);
  /// Waits for the streaming that uses the host's side.
  void wait_for_host_side(Span span, bool writes);
  void host_will_write(Span span);
  void host_wrote(Span span);

  /// The same as one, for a host view, beside which the device may use the rest of its pages.
  std::byte* open_view(Span span, bool writes);
  void close_view(Span span, bool writes);
  /// Keeps pages on the device, for code that may change them unseen.
  void lend(std::span<const Span> spans);
  void end_export(std::span<const Span> spans);

  /// Copies values out, and moves no page.
  void read(std::byte* to, Span span);
  /// Leaves pages on one side only.
  void move_to_device(Span span);
  void move_to_host(Span span);
  /// Between pages that are not on the device alone and other memory of the device. They need not wait.
  void stream_in(Region to, Span span);
  void stream_out(Span span, Region from);

  // For the allocator.

  struct Victim {
    Pages* pages;
    Span span;
    std::uint64_t last_claim;
  };
  void offer(std::vector<Victim>& victims);
  /// Frees at least `wanted` bytes of an offered span, or all of it, and returns how many.
  std::size_t evict(Span span, std::size_t wanted);
  /// The pages that hold memory outside the pool.
  Holder committed() const { return {committed_bytes_, label_}; }

 private:
  template <class Change>
  void update(Span pages, Change change);
  /// Calls `visit(part, pinned)` on the parts of a span, with each one's region if it is pinned.
  template <class Visit>
  void by_pins(Span span, Visit visit);
  std::vector<Span> pages_outside(Span span, const std::vector<Span>& held) const;
  Region device_part(Span span) const { return region().part(span.begin, span.size()); }

  void choose_device_side(Span pages);
  void upload(Region to, Span span);
  void fill(Region region);
  void fill(std::byte* to, std::size_t bytes) const;
  void pin(Span span);
  /// A derived array's first value is never read, so it may start with another's.
  void take_any_spare_side();
  void release_host(Span pages);
  void release_device(Span pages);

  Device& device_;
  Allocator& allocator_;
  StreamTracker& streams_;
  const bool is_one_memory_;  ///< the device is the host
  bool reserves_;             ///< until the device refuses
  const std::size_t bytes_;
  const Label label_;
  const bool derived_;
  std::optional<std::array<std::byte, 16>> pattern_;  ///< of the first value, unless it is all zeros

  PageTable table_;
  std::size_t bytes_on_device_ = 0;
  std::size_t committed_bytes_ = 0;
  std::uint64_t last_claim_ = 0;
  std::vector<Span> open_views_;
  std::vector<Span> loans_;

  HostSide host_;
  // At most one of these.
  std::unique_ptr<AddressRange> range_;
  Buffer block_;
};

/// One use of some pages. At its end, whether or not that went well, their stale copies give their memory
/// back.
class PageClaim {
 public:
  explicit PageClaim(Allocator& allocator);
  PageClaim(const PageClaim&) = delete;
  ~PageClaim();

  /// With `on_device`, nothing evicts them meanwhile. The arguments must outlive the claim.
  void add(Pages& pages, std::span<const Span> spans, bool on_device);

 private:
  Allocator& allocator_;
  std::vector<std::pair<Pages*, std::span<const Span>>> used_;
};

}  // namespace offhand::runtime

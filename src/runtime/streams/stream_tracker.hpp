#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/device/backend.hpp"
#include "runtime/streams/footprint.hpp"

namespace offhand::runtime {

class Stager;

/// Scopes take the streams in turn.
inline constexpr int stream_count = 8;
/// From 1, or 0 outside any scope.
inline constinit thread_local int current_stream = 0;

/// Some points in a device's queues, as one.
class Marks final : public Event {
 public:
  bool empty() const { return events_.empty(); }
  void add(std::shared_ptr<Event> event);

  void wait() override;
  bool wait_for(std::chrono::milliseconds time) override;

 private:
  std::vector<std::shared_ptr<Event>> events_;
};

/// Looks like one queue, but spreads work over streams: a queue for each stream, and one for each direction
/// of large transfers. A stream waits for another only where their addresses conflict, which covers a block
/// that the pool has handed on, too.
class StreamTracker final : public Queue {
 public:
  explicit StreamTracker(Backend& backend);
  ~StreamTracker() override;

  void launch(Executable& kernel, const Launch& launch) override;
  void upload(Region to, const void* from) override;
  void download(void* to, Region from) override;
  void zero(Region region) override;
  void copy(Region to, Region from) override;
  void prefetch(Region region, bool to_device) override;
  /// The current stream's. Tell `announce` of each call.
  Library* library_for(const Routine& routine, DType dtype) override;
  std::unique_ptr<Graph> make_graph(std::span<const std::pair<Executable*, Launch>> launches) override;
  void launch_graph(Graph& graph) override;
  std::unique_ptr<Timer> start_timer() override;
  std::unique_ptr<Timer> launch_timed(Executable& kernel, const Launch& launch) override;
  /// These concern all streams.
  std::unique_ptr<Event> mark() override;
  void wait() override;
  void follow(std::uintptr_t stream) override;
  std::uintptr_t lead() override;
  bool is_idle() const override;

  /// Before work that goes to the current stream by another way. Brief work is not worth setting apart.
  void announce(std::span<const Region> reads, std::span<const Region> writes, bool is_brief = false);
  /// Between the device's memory and pinned memory, beside the kernels. They do not wait.
  void copy_in(Region to, Region pinned);
  void copy_out(Region pinned, Region from);
  Stager& stager();

  /// Adds what the host must wait for before it reads or writes a region.
  void find_conflicts(Region region, bool writes, Marks& marks);
  void wait_for(Region region, bool writes);
  /// Whether a small download of the region would wait for all unfinished work, and that is brief. Then it is
  /// quicker to queue it behind that work than to wait first.
  bool is_soon_written(Region region);
  /// Whether the current stream, or else an upload, would have to wait for another stream to write it.
  bool is_busy(Region region, bool for_upload);

  /// From now on, long kernels are set apart, so that nothing waits for one that it does not need.
  void watch() { watchful_ = tracks_; }
  bool is_watchful() const { return watchful_; }
  bool has_several_streams() const { return opened_.size() > 1; }
  /// Whether an upload of this size runs beside the kernels.
  bool overlaps(std::size_t bytes) const;

 private:
  class Mark;

  /// Work that went to one stream without a break.
  struct Submission {
    std::uint64_t serial;
    Footprint footprint;
    std::shared_ptr<Mark> end;
  };

  static constexpr int upload_stream = stream_count + 1;
  static constexpr int download_stream = stream_count + 2;
  static constexpr int all_streams = stream_count + 3;

  struct Stream {
    int number;
    std::unique_ptr<Queue> queue;
    std::deque<Submission> submissions;  ///< those that may be unfinished, oldest first
    /// For each other stream, the last submission that this one waits for already.
    std::array<std::uint64_t, all_streams> follows = {};
  };

  Stream& stream(int number);
  bool is_staged(std::size_t bytes) const;
  void activate(Stream& next);
  void end_submission();
  void clear_submission();
  /// Returns the queue, once it waits for whatever conflicts.
  Queue& enter(int number, std::span<const Region> reads, std::span<const Region> writes);
  Queue& enter(const Executable& kernel, const Launch& launch);
  void order(Span span, bool writes);
  /// The stream's last unfinished submission that conflicts, among those after `serial`.
  static const Submission* last_conflict(Stream& stream, std::uint64_t serial, Span span, bool writes);

  Backend& backend_;
  const Abilities abilities_;
  const bool tracks_;
  bool watchful_ = false;

  std::array<std::optional<Stream>, all_streams> streams_;
  std::vector<Stream*> opened_;
  Stream* active_ = nullptr;
  Footprint open_submission_;  ///< the active stream's, still growing
  double open_work_ = 0;       ///< roughly, of that
  std::uint64_t serial_ = 0;
  std::pair<const Executable*, std::uint64_t> last_launch_;
  std::unique_ptr<Stager> stager_;
};

}  // namespace offhand::runtime

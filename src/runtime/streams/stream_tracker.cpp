#include "runtime/streams/stream_tracker.hpp"

#include <atomic>
#include <utility>

#include "runtime/device/launch_log.hpp"
#include "runtime/streams/stager.hpp"
#include "support/profiling.hpp"

namespace offhand::runtime {
namespace {

/// Up to this, a queue's own transfer is quicker than threads and a change of streams.
constexpr std::size_t largest_direct_transfer = 256 << 10;
/// Some tens of microseconds, beside which an event costs nothing.
constexpr double long_work = 1 << 28;
/// What any command counts for, since a few thousand of even the least are no longer brief.
constexpr double work_of_command = long_work / 1024;
constexpr std::size_t most_submissions = 16;
constexpr Region everything{.bytes = SIZE_MAX};

Span span_of(const Region& region) { return {region.address, region.address + region.bytes}; }

}  // namespace

void Marks::add(std::shared_ptr<Event> event) {
  if (std::ranges::find(events_, event) == events_.end()) events_.push_back(std::move(event));
}

void Marks::wait() {
  for (const std::shared_ptr<Event>& event : events_) event->wait();
}

bool Marks::wait_for(std::chrono::milliseconds time) {
  return std::ranges::all_of(events_, [time](const auto& event) { return event->wait_for(time); });
}

/// An event that remembers having been reached, whichever thread saw it.
class StreamTracker::Mark final : public Event {
 public:
  explicit Mark(std::unique_ptr<Event> event) : event(std::move(event)) {}

  void wait() override {
    if (!reached) event->wait();
    reached = true;
  }
  bool wait_for(std::chrono::milliseconds time) override {
    if (!reached && event->wait_for(time)) reached = true;
    return reached;
  }
  bool poll() { return wait_for({}); }

  const std::unique_ptr<Event> event;
  std::atomic<bool> reached = false;
};

StreamTracker::StreamTracker(Backend& backend)
    : backend_(backend), abilities_(backend.abilities()), tracks_(!backend.shares_host_memory()) {
  active_ = &stream(0);
}

StreamTracker::~StreamTracker() = default;

StreamTracker::Stream& StreamTracker::stream(int number) {
  if (!abilities_.concurrent_queues) number = 0;
  std::optional<Stream>& found = streams_[number];
  if (found) return *found;
  opened_.push_back(&found.emplace(Stream{number, backend_.make_queue()}));
  if (number != 0) watch();
  return *found;
}

Stager& StreamTracker::stager() {
  if (!stager_) stager_ = std::make_unique<Stager>(backend_);
  return *stager_;
}

bool StreamTracker::is_staged(std::size_t bytes) const {
  return bytes > largest_direct_transfer && abilities_.pinned && abilities_.copies;
}

bool StreamTracker::overlaps(std::size_t bytes) const {
  return abilities_.concurrent_queues && is_staged(bytes);
}

void StreamTracker::clear_submission() {
  open_submission_.clear();
  open_work_ = 0;
}

void StreamTracker::end_submission() {
  auto end = std::make_shared<Mark>(active_->queue->mark());
  std::deque<Submission>& submissions = active_->submissions;
  if (submissions.size() >= most_submissions && !submissions[1].end->poll()) {
    submissions[1].footprint.add(submissions[0].footprint);
    submissions.pop_front();
  }
  const auto finished =
      std::find_if(submissions.rbegin(), submissions.rend(),
                   [](const Submission& submission) { return submission.end->reached.load(); });
  submissions.erase(submissions.begin(), finished.base());
  submissions.push_back({++serial_, open_submission_, std::move(end)});
  clear_submission();
}

void StreamTracker::activate(Stream& next) {
  if (&next != active_ && !open_submission_.empty()) end_submission();
  active_ = &next;
}

const StreamTracker::Submission* StreamTracker::last_conflict(Stream& stream, std::uint64_t serial, Span span,
                                                              bool writes) {
  for (auto submission = stream.submissions.rbegin(); submission != stream.submissions.rend(); ++submission) {
    if (submission->serial <= serial || submission->end->reached) break;
    if (submission->footprint.conflicts(span, writes)) return &*submission;
  }
  return nullptr;
}

void StreamTracker::order(Span span, bool writes) {
  if (span.empty()) return;
  for (Stream* other : opened_) {
    if (other == active_) continue;
    std::uint64_t& follows = active_->follows[other->number];
    if (const Submission* submission = last_conflict(*other, follows, span, writes)) {
      active_->queue->wait_on(*submission->end->event);
      follows = submission->serial;
    }
  }
  open_submission_.add(span, writes);
}

Queue& StreamTracker::enter(int number, std::span<const Region> reads, std::span<const Region> writes) {
  if (!tracks_) return *active_->queue;
  activate(stream(number));
  open_work_ += work_of_command;
  for (const Region& region : reads) order(span_of(region), false);
  for (const Region& region : writes) order(span_of(region), true);
  return *active_->queue;
}

void StreamTracker::announce(std::span<const Region> reads, std::span<const Region> writes, bool is_brief) {
  if (watchful_ && !is_brief && !open_submission_.empty()) end_submission();
  enter(current_stream, reads, writes);
  open_work_ += is_brief ? long_work / 32 : long_work;
}

Queue& StreamTracker::enter(const Executable& kernel, const Launch& launch) {
  if (watchful_) {
    // Nothing is gained by parting a kernel from its own repetition.
    const decltype(last_launch_) own{&kernel, launch.writes.empty() ? 0 : launch.writes[0].address};
    if (std::exchange(last_launch_, own) != own && launch.work >= long_work && !open_submission_.empty())
      end_submission();
  }
  Queue& queue = enter(current_stream, launch.reads, launch.writes);
  open_work_ += launch.work;
  return queue;
}

void StreamTracker::launch(Executable& kernel, const Launch& launch) {
  enter(kernel, launch).launch(kernel, launch);
}

std::unique_ptr<Timer> StreamTracker::launch_timed(Executable& kernel, const Launch& launch) {
  return enter(kernel, launch).launch_timed(kernel, launch);
}

std::unique_ptr<Timer> StreamTracker::start_timer() { return enter(current_stream, {}, {}).start_timer(); }

void StreamTracker::upload(Region to, const void* from) {
  if (!is_staged(to.bytes)) return enter(current_stream, {}, {&to, 1}).upload(to, from);
  stager().upload(enter(upload_stream, {}, {&to, 1}), to, static_cast<const std::byte*>(from));
}

void StreamTracker::download(void* to, Region from) {
  if (profiling::is_on()) wait_for(from, false);  // So that the wait does not count as a transfer.
  const bool staged = is_staged(from.bytes);
  const bool is_behind_all = is_soon_written(from);
  Queue& queue =
      enter(staged || (watchful_ && !is_behind_all) ? download_stream : current_stream, {&from, 1}, {});
  if (staged) {
    stager().download(queue, static_cast<std::byte*>(to), from);
  } else {
    queue.download(to, from);
  }
  if (LaunchLog* log = is_behind_all ? backend_.launch_log() : nullptr) log->retire(log->mark());
  // The stream has run dry.
  clear_submission();
  active_->submissions.clear();
}

void StreamTracker::zero(Region region) { enter(current_stream, {}, {&region, 1}).zero(region); }

void StreamTracker::copy(Region to, Region from) {
  enter(current_stream, {&from, 1}, {&to, 1}).copy(to, from);
}

void StreamTracker::copy_in(Region to, Region pinned) {
  enter(upload_stream, {&pinned, 1}, {&to, 1}).copy(to, pinned);
}

void StreamTracker::copy_out(Region pinned, Region from) {
  enter(download_stream, {&from, 1}, {&pinned, 1}).copy(pinned, from);
}

// It counts as a write, so that what follows finds the pages where they were sent.
void StreamTracker::prefetch(Region region, bool to_device) {
  enter(to_device ? upload_stream : download_stream, {}, {&region, 1}).prefetch(region, to_device);
}

Library* StreamTracker::library_for(const Routine& routine, DType dtype) {
  return stream(current_stream).queue->library_for(routine, dtype);
}

std::unique_ptr<Graph> StreamTracker::make_graph(std::span<const std::pair<Executable*, Launch>> launches) {
  return stream(current_stream).queue->make_graph(launches);
}

void StreamTracker::launch_graph(Graph& graph) { enter(current_stream, {}, {}).launch_graph(graph); }

std::unique_ptr<Event> StreamTracker::mark() {
  if (!tracks_) return active_->queue->mark();
  end_submission();
  auto marks = std::make_unique<Marks>();
  for (const Stream* each : opened_) {
    if (!each->submissions.empty()) marks->add(each->submissions.back().end);
  }
  return marks;
}

void StreamTracker::wait() {
  const profiling::PhaseScope phase(profiling::Phase::waiting);
  for (Stream* each : opened_) {
    each->queue->wait();
    each->submissions.clear();
  }
  clear_submission();
}

// Nobody knows what another library's work touches. It all passes through the first stream.
void StreamTracker::follow(std::uintptr_t stream) {
  enter(0, {}, {}).follow(stream);
  if (tracks_) open_submission_.add(span_of(everything), true);
  open_work_ += long_work;
}

std::uintptr_t StreamTracker::lead() {
  Queue& queue = enter(0, {}, {&everything, 1});
  open_work_ += long_work;
  return queue.lead();
}

bool StreamTracker::is_idle() const {
  return std::ranges::all_of(opened_, [](const Stream* each) { return each->queue->is_idle(); });
}

void StreamTracker::find_conflicts(Region region, bool writes, Marks& marks) {
  if (is_idle()) return;
  if (!tracks_) return marks.add(mark());
  if (open_submission_.conflicts(span_of(region), writes)) end_submission();
  for (Stream* each : opened_) {
    if (const Submission* submission = last_conflict(*each, 0, span_of(region), writes))
      marks.add(submission->end);
  }
}

void StreamTracker::wait_for(Region region, bool writes) {
  const profiling::PhaseScope phase(profiling::Phase::waiting);
  Marks marks;
  find_conflicts(region, writes, marks);
  marks.wait();
}

bool StreamTracker::is_soon_written(Region region) {
  const auto has_ended = [](const Stream* each) {
    return each->submissions.empty() || each->submissions.back().end->poll();
  };
  return tracks_ && region.bytes <= largest_direct_transfer && open_work_ < long_work &&
         active_ == &stream(current_stream) && open_submission_.conflicts(span_of(region), false) &&
         std::ranges::all_of(opened_, has_ended);
}

bool StreamTracker::is_busy(Region region, bool for_upload) {
  const Stream& own = stream(for_upload ? upload_stream : current_stream);
  if (&own != active_ && open_submission_.conflicts(span_of(region), true)) return true;
  return std::ranges::any_of(opened_, [&](Stream* other) {
    if (other == &own) return false;
    const Submission* submission = last_conflict(*other, own.follows[other->number], span_of(region), true);
    return submission != nullptr && !submission->end->poll();
  });
}

}  // namespace offhand::runtime

#include "runtime/memory/pages.hpp"

#include <cstring>

#include "runtime/streams/stager.hpp"
#include "runtime/streams/stream_tracker.hpp"
#include "runtime/streams/transfers.hpp"

namespace offhand::runtime {
namespace {

constexpr std::size_t seed_bytes = 64 << 10;

std::optional<std::array<std::byte, 16>> pattern_of(const Scalar& first) {
  if (first.real == 0 && first.imag == 0) return std::nullopt;
  std::array<std::byte, 16> pattern{};
  const std::size_t part = size_of(real_type(first.dtype));
  for (std::size_t at = 0; at < pattern.size(); at += part)
    std::memcpy(&pattern[at], is_complex(first.dtype) && at / part % 2 == 1 ? &first.imag : &first.real,
                part);
  return pattern;
}

void erase_one(std::vector<Span>& spans, Span span) { spans.erase(std::ranges::find(spans, span)); }

}  // namespace

Pages::Pages(Device& device, std::size_t bytes, Label label, Scalar first, bool derived)
    : device_(device),
      allocator_(device.allocator()),
      streams_(device.streams()),
      is_one_memory_(device.backend().shares_host_memory()),
      reserves_(device.backend().abilities().reserves && bytes >= page_bytes),
      bytes_(bytes),
      label_(label),
      derived_(derived),
      pattern_(pattern_of(first)),
      table_(bytes) {
  // A size that no addresses can hold is refused where it is asked for.
  if (!derived || is_one_memory_) host();
  streams_.watch();
  allocator_.enrol(*this);
}

Pages::~Pages() {
  const std::lock_guard lock(device_.mutex());
  allocator_.withdraw(*this);
  try {
    if (device_.is_open() && (range_ || is_one_memory_)) streams_.wait_for(region(), true);
  } catch (const DeviceError&) {
    // The driver has shut down or the device is lost, and with it the work.
  }
  range_.reset();
  allocator_.pool().refund(committed_bytes_);
  const std::size_t on_host = bytes_ - missing_on_host(whole());
  if (derived_ && on_host == bytes_ && !host_.pins.empty()) {
    keep_spare_side(device_, bytes_, std::move(host_));
  } else {
    host_.pins.clear();
    give_back_host_memory(on_host);
  }
}

template <class Change>
void Pages::update(Span pages, Change change) {
  table_.update(pages, [&](Span run, PageState& state) {
    const bool was_on_device = state.on_device;
    change(run, state);
    if (state.on_device && !was_on_device) bytes_on_device_ += run.size();
    if (!state.on_device && was_on_device) bytes_on_device_ -= run.size();
  });
}

template <class Visit>
void Pages::by_pins(Span span, Visit visit) {
  auto pin = host_.pins.upper_bound(span.begin);
  if (pin != host_.pins.begin()) --pin;
  for (; pin != host_.pins.end() && pin->first < span.end; ++pin) {
    const Region& pinned = pin->second->region;
    const Span part = span.within({pin->first, pin->first + pinned.bytes});
    if (part.empty()) continue;
    if (part.begin > span.begin) visit(Span{span.begin, part.begin}, std::optional<Region>());
    visit(part, std::optional(pinned.part(part.begin - pin->first, part.size())));
    span.begin = part.end;
  }
  if (!span.empty()) visit(span, std::optional<Region>());
}

std::vector<Span> Pages::pages_outside(Span span, const std::vector<Span>& held) const {
  std::vector<Span> holes(held.size());
  std::ranges::transform(held, holes.begin(), [this](Span each) { return pages_of(each); });
  return without(pages_of(span), holes);
}

std::byte* Pages::host() {
  if (!host_.range) host_.range = std::make_unique<HostRange>(bytes_);
  return host_.range->data();
}

Region Pages::region() const {
  if (is_one_memory_)
    return {.address = reinterpret_cast<std::uint64_t>(host_.range->data()), .bytes = bytes_};
  return range_ ? range_->region().part(0, bytes_) : block_.region();
}

bool Pages::is_eager() const { return !is_one_memory_ && (has_block() || !reserves_); }

bool Pages::is_on_device(Span span) const {
  bool all = true;
  table_.each(span, [&](Span, const PageState& state) { all = all && state.on_device; });
  return all;
}

// The device's side.

Pages::Cost Pages::cost_of(std::span<const Span> spans) const {
  if (is_one_memory_) return {};
  if (is_eager()) return {bytes_, has_block() ? 0 : bytes_};
  Cost cost;
  for (const Span span : spans) {
    table_.each(pages_of(span), [&](Span run, const PageState& state) {
      cost.bytes += run.widened(page_bytes).size();
      if (!state.device_memory) cost.missing += run.widened(page_bytes).size();
    });
  }
  return cost;
}

void Pages::claim(Span span) {
  if (is_one_memory_) return;
  last_claim_ = allocator_.claim();
  update(pages_of(span), [&](Span, PageState& state) { state.last_claim = last_claim_; });
}

void Pages::expect_room_to_write(Span span) const {
  if (is_one_memory_) expect_host_room(missing_on_host(span));
}

void Pages::choose_device_side(Span pages) {
  if (range_ || has_block()) return;
  if (reserves_ && !(derived_ && pages == whole())) {
    range_ = device_.backend().reserve(whole().widened(page_bytes).size());
    reserves_ = range_ != nullptr;
  }
  if (!range_) block_ = allocator_.allocate(bytes_, label_);
}

void Pages::to_device(Span span, bool overwritten) {
  // The system reads an untouched page as zeros, and gives it memory when it is written.
  if (is_one_memory_ && pattern_) to_host(span);
  if (is_one_memory_ || is_on_device(span)) return;
  const Span pages = pages_of(span);
  choose_device_side(pages);

  // Making room can change the table, so the walk comes first.
  std::vector<Span> bare;
  table_.each(pages, [&](Span run, const PageState& state) {
    if (range_ && !state.device_memory) bare.push_back(run);
  });
  for (const Span run : bare) {
    allocator_.commit(*range_, run.begin, run.widened(page_bytes).size());
    committed_bytes_ += run.widened(page_bytes).size();
    update(run, [](Span, PageState& state) { state.device_memory = true; });
  }

  const Span inner{span.begin + -span.begin % page_bytes,
                   span.end == bytes_ ? bytes_ : span.end / page_bytes * page_bytes};
  for (const Span needed : without(pages, {&inner, overwritten ? 1U : 0U})) {
    update(needed, [&](Span run, PageState& state) {
      if (state.on_device) return;
      if (state.on_host) {
        upload(device_part(run), run);
      } else {
        fill(device_part(run));
      }
      state.on_device = true;
    });
  }
}

void Pages::device_wrote(Span span) {
  update(pages_of(span), [&](Span run, PageState& state) {
    if (is_one_memory_ && !state.host_memory) count_host_memory(run.size());
    state.on_device = !is_one_memory_;
    state.on_host = is_one_memory_;
    state.host_memory = state.host_memory || is_one_memory_;
  });
}

void Pages::upload(Region to, Span span) {
  by_pins(span, [&](Span part, const std::optional<Region>& pinned) {
    const Region target = to.part(part.begin - span.begin, part.size());
    if (pinned) return send(device_, target, *pinned);
    send(device_, target, host() + part.begin);
  });
}

void Pages::fill(Region region) {
  if (!pattern_) return streams_.zero(region);
  std::vector<std::byte> seed(std::min(region.bytes, seed_bytes));
  fill(seed.data(), seed.size());
  const bool copies = device_.backend().abilities().copies;
  for (std::size_t done = 0; done < region.bytes;) {
    const bool doubles = copies && done > 0;
    const Region next = region.part(done, std::min(doubles ? done : seed.size(), region.bytes - done));
    if (doubles) {
      streams_.copy(next, region.part(0, next.bytes));
    } else {
      streams_.upload(next, seed.data());
    }
    done += next.bytes;
  }
}

void Pages::fill(std::byte* to, std::size_t bytes) const {
  const auto pattern = pattern_.value_or(std::array<std::byte, 16>{});
  std::memcpy(to, pattern.data(), std::min(bytes, pattern.size()));
  for (std::size_t done = pattern.size(); done < bytes; done += std::min(done, seed_bytes))
    std::memcpy(to + done, to, std::min({done, seed_bytes, bytes - done}));
}

// Giving memory back.

void Pages::release_host(Span pages) {
  auto pin = host_.pins.upper_bound(pages.begin);
  if (pin != host_.pins.begin()) --pin;
  while (pin != host_.pins.end() && pin->first < pages.end)
    pin = pin->first + pin->second->region.bytes <= pages.begin ? std::next(pin) : host_.pins.erase(pin);
  host_.range->discard(pages);
  give_back_host_memory(pages.size());
}

void Pages::release_device(Span pages) {
  const std::size_t bytes = pages.widened(page_bytes).size();
  streams_.wait_for(device_part(pages), true);
  range_->decommit(pages.begin, bytes);
  committed_bytes_ -= bytes;
  allocator_.pool().refund(bytes);
}

void Pages::tidy(Span span) {
  if (is_one_memory_) return;
  for (const Span loan : loans_)
    update(pages_of(loan).within(pages_of(span)), [](Span, PageState& state) { state.on_host = false; });
  for (const Span pages : pages_outside(span, open_views_)) {
    update(pages, [&](Span run, PageState& state) {
      if (state.host_memory && !state.on_host) release_host(run);
      state.host_memory = state.on_host;
    });
  }
  update(pages_of(span), [&](Span run, PageState& state) {
    if (state.on_device || state.last_claim == allocator_.claim()) return;
    if (state.device_memory) release_device(run);
    state.device_memory = false;
    state.last_claim = 0;
  });
  if (bytes_on_device_ == 0 && last_claim_ != allocator_.claim()) block_ = {};
}

void Pages::offer(std::vector<Victim>& victims) {
  if (has_block() && loans_.empty() && last_claim_ != allocator_.claim())
    victims.push_back({this, whole(), last_claim_});
  if (committed_bytes_ == 0) return;
  for (const Span pages : pages_outside(whole(), loans_)) {
    table_.each(pages, [&](Span run, const PageState& state) {
      if (state.device_memory && state.last_claim != allocator_.claim())
        victims.push_back({this, run.widened(page_bytes), state.last_claim});
    });
  }
}

std::size_t Pages::evict(Span span, std::size_t wanted) {
  if (!has_block()) span = Span{span.begin, span.begin + std::min(span.size(), wanted)}.widened(page_bytes);
  to_host(span.within(whole()), false);
  update(pages_of(span), [](Span, PageState& state) { state.on_device = false; });
  tidy(span);
  return span.size();
}

// The host's side.

void Pages::find_conflicts(Span span, bool writes, Marks& marks) {
  const Span pages = pages_of(span);
  if (region().bytes > 0) streams_.find_conflicts(device_part(pages), writes, marks);
  by_pins(span, [&](Span, const std::optional<Region>& pinned) {
    if (pinned) streams_.find_conflicts(*pinned, writes, marks);
  });
}

std::size_t Pages::missing_on_host(Span span) const {
  std::size_t bytes = 0;
  table_.each(pages_of(span),
              [&](Span run, const PageState& state) { bytes += state.host_memory ? 0 : run.size(); });
  return bytes;
}

void Pages::wait_for_host_side(Span span, bool writes) {
  if (is_one_memory_) return streams_.wait_for(device_part(span), writes);
  by_pins(span, [&](Span, const std::optional<Region>& pinned) {
    if (pinned) streams_.wait_for(*pinned, writes);
  });
}

void Pages::to_host(Span span, bool touches) {
  std::byte* data = host();
  update(pages_of(span), [&](Span run, PageState& state) {
    if (state.on_host || !(state.on_device || touches)) return;
    if (!state.host_memory) {
      expect_host_room(run.size());
      count_host_memory(run.size());
    }
    state.host_memory = true;
    if (state.on_device) {
      // An open window's bytes are current, and its user may be changing them.
      wait_for_host_side(run, true);
      for (const Span stale : without(run, open_views_)) {
        // A driver's copy must not straddle what is pinned and what is not.
        by_pins(stale, [&](Span part, const std::optional<Region>&) {
          fetch(device_, data + part.begin, device_part(part));
        });
      }
    } else if (pattern_) {
      fill(data + run.begin, run.size());
    }
    state.on_host = true;
  });
}

void Pages::host_will_write(Span span) {
  for (const Span pages : pages_outside(span, loans_))
    update(pages, [](Span, PageState& state) { state.on_device = false; });
}

void Pages::host_wrote(Span span) {
  table_.each(span, [&](Span part, const PageState& state) {
    if (!state.on_device) return;
    wait_for_host_side(part, false);
    upload(device_part(part), part);
  });
}

std::byte* Pages::open_view(Span span, bool writes) {
  expect_host_room(missing_on_host(span));
  to_host(span);
  wait_for_host_side(span, writes);
  open_views_.push_back(span);
  try {
    if (writes) host_will_write(span);
    tidy(span);
  } catch (...) {
    open_views_.pop_back();
    throw;
  }
  return host() + span.begin;
}

void Pages::close_view(Span span, bool writes) {
  erase_one(open_views_, span);
  if (writes) host_wrote(span);
  tidy(span);
}

void Pages::lend(std::span<const Span> spans) {
  PageClaim claim(allocator_);
  claim.add(*this, spans, true);
  for (const Span span : spans) move_to_device(span);
  loans_.insert(loans_.end(), spans.begin(), spans.end());
}

void Pages::end_export(std::span<const Span> spans) {
  for (const Span span : spans) erase_one(loans_, span);
}

void Pages::read(std::byte* to, Span span) {
  table_.each(span, [&](Span part, const PageState& state) {
    std::byte* target = to + (part.begin - span.begin);
    if (state.on_host) {
      wait_for_host_side(part, false);
      streams_.stager().copy_on_host(target, host() + part.begin, part.size());
    } else if (state.on_device) {
      fetch(device_, target, device_part(part));
    } else {
      fill(target, part.size());
    }
  });
}

void Pages::move_to_device(Span span) {
  if (is_one_memory_) return move_to_host(span);
  to_device(span);
  device_wrote(span);
}

void Pages::take_any_spare_side() {
  if (!derived_ || missing_on_host(whole()) < bytes_) return;
  HostSide spare = take_spare_side(device_, bytes_);
  if (!spare.range) return;
  std::swap(host_, spare);
  update(whole(), [](Span, PageState& state) { state.host_memory = true; });
}

void Pages::move_to_host(Span span) {
  if (pages_of(span) == whole()) take_any_spare_side();
  expect_host_room(missing_on_host(span));
  table_.each(pages_of(span), [&](Span run, const PageState& state) {
    if (!state.host_memory) streams_.stager().populate(host() + run.begin, run.size());
  });
  to_host(span);
  host_will_write(span);
}

// Streaming.

void Pages::pin(Span span) {
  if (!device_.backend().abilities().pinned) return;
  std::vector<Span> loose;
  by_pins(pages_of(span), [&](Span part, const std::optional<Region>& pinned) {
    if (!pinned) loose.push_back(part);
  });
  for (const Span part : loose) {
    Pin pinned = pin_host_memory(device_.backend(), host() + part.begin, part.size());
    if (!pinned) return;
    host_.pins.emplace(part.begin, std::move(pinned));
  }
}

void Pages::stream_in(Region to, Span span) {
  table_.each(span, [&](Span part, const PageState& state) {
    const Region target = to.part(part.begin - span.begin, part.size());
    if (!state.on_host) return fill(target);
    pin(part);
    upload(target, part);
  });
}

void Pages::stream_out(Span span, Region from) {
  pin(span);
  for (const Span open : without(span, open_views_)) {
    by_pins(open, [&](Span part, const std::optional<Region>& pinned) {
      const Region source = from.part(part.begin - span.begin, part.size());
      if (pinned) return fetch(device_, *pinned, source);
      fetch(device_, host() + part.begin, source);
    });
  }
}

PageClaim::PageClaim(Allocator& allocator) : allocator_(allocator) { allocator.claim_ = ++allocator.claims_; }

PageClaim::~PageClaim() {
  allocator_.claim_ = Allocator::no_claim;
  try {
    for (const auto& [pages, spans] : used_) {
      for (const Span span : spans) pages->tidy(span);
    }
  } catch (const DeviceError&) {
    // The device is lost, which its next call reports.
  }
}

void PageClaim::add(Pages& pages, std::span<const Span> spans, bool on_device) {
  used_.emplace_back(&pages, spans);
  if (!on_device) return;
  for (const Span span : spans) pages.claim(span);
}

}  // namespace offhand::runtime

#include <algorithm>

#include "backends/cpu/interpreter/step.hpp"

namespace offhand::backends::cpu {
namespace {

const Step* stop(const Step*, Frame&) { return nullptr; }

const Step* jump(const Step* step, Frame&) { return step + step->jump; }

const Step* jump_unless(const Step* step, Frame& frame) {
  if (frame.get<std::uint8_t>(step->in[0].slot)) return step + 1;
  asm("");  // Keeps this a branch, which the processor can predict.
  return step + step->jump;
}

const Step* jump_or_exit(const Step* step, Frame& frame) {
  frame.gave_up = *frame.exits.stopped || *frame.exits.superseded;
  return frame.gave_up ? nullptr : step + step->jump;
}

const Step* address(const Step* step, Frame& frame) {
  frame.output<std::byte>(step);
  return step + 1;
}

const Step* next_lanes(const Step* step, Frame& frame) {
  const auto first = frame.get<std::int64_t>(step->in[0].slot);
  const auto end = frame.get<std::int64_t>(step->in[1].slot);
  if (first >= end) return step + step->jump;
  frame.active = frame.lanes = static_cast<int>(std::min<std::int64_t>(frame.width, end - first));
  return step + 1;
}

/// Passes each lane's `parked` through `change`, and counts the active ones anew.
template <class Change>
void repark(Frame& frame, Change change) {
  std::uint16_t* __restrict parked = frame.parked;
  const int lanes = frame.lanes;
  std::uint16_t active = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    parked[lane] = change(parked[lane], lane);
    active += parked[lane] == 0;
  }
  frame.active = active;
}

const Step* narrow(const Step* step, Frame& frame) {
  const auto* __restrict holds = frame.get<const std::uint8_t*>(step->in[0].slot);
  std::uint16_t staying = 0;
  for (int lane = 0; lane < frame.lanes; ++lane) staying += holds[lane] & (frame.parked[lane] == 0);
  if (staying == 0) return step + step->jump;
  if (staying == frame.active) return step + 1;
  repark(frame, [holds, level = step->level](std::uint16_t parked, int lane) {
    return (parked | holds[lane]) == 0 ? level : parked;
  });
  return step + 1;
}

const Step* exchange(const Step* step, Frame& frame) {
  repark(frame, [level = step->level](std::uint16_t parked, int) -> std::uint16_t {
    if (parked == level) return 0;
    return parked == 0 ? level + 1 : parked;
  });
  return step + (frame.active > 0 ? 1 : step->jump);
}

const Step* wake(const Step* step, Frame& frame) {
  if (frame.all_active()) return step + 1;
  repark(frame, [level = step->level](std::uint16_t parked, int) -> std::uint16_t {
    return parked >= level ? 0 : parked;
  });
  return step + (frame.active > 0 ? 1 : step->jump);
}

const Step* park(const Step* step, Frame& frame) {
  repark(frame, [level = step->level](std::uint16_t parked, int) { return parked == 0 ? level : parked; });
  return step + step->jump;
}

}  // namespace

Action control_action(Control control) {
  switch (control) {
    case Control::stop: return stop;
    case Control::jump: return jump;
    case Control::jump_unless: return jump_unless;
    case Control::jump_or_exit: return jump_or_exit;
    case Control::address: return address;
    case Control::next_lanes: return next_lanes;
    case Control::narrow: return vectorised<narrow>();
    case Control::exchange: return vectorised<exchange>();
    case Control::wake: return vectorised<wake>();
    case Control::park: return vectorised<park>();
  }
  internal_error("the interpreter has an unknown control step");
}

}  // namespace offhand::backends::cpu

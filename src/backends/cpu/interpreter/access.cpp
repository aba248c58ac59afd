#include <algorithm>
#include <atomic>

#include "backends/cpu/interpreter/step.hpp"

namespace offhand::backends::cpu {
namespace {

using ir::Code;
using std::int64_t;

template <class Visit>
void for_active_lanes(const Frame& frame, Visit visit) {
  const int lanes = frame.lanes;
  const std::uint16_t* parked = frame.parked;
  if (frame.all_active()) {
    for (int lane = 0; lane < lanes; ++lane) visit(lane);
  } else {
    for (int lane = 0; lane < lanes; ++lane) {
      if (parked[lane] == 0) visit(lane);
    }
  }
}

template <class T>
struct Access {
  /// Memory is read and written as bytes, since its real type is any of this size.
  static T read(const T* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  static void write(T* to, T value) { std::memcpy(to, &value, sizeof value); }

  /// Indexed elements may meet in one cell, as a scatter's duplicates do. These are the same instructions,
  /// but no data race.
  static T read_shared(T* from) { return std::atomic_ref(*from).load(std::memory_order_relaxed); }
  static void write_shared(T* to, T value) { std::atomic_ref(*to).store(value, std::memory_order_relaxed); }

  static T* memory(const Step* step, const Frame& frame) { return frame.get<T*>(step->in[0].slot); }
  static int64_t index(const Step* step, const Frame& frame) { return frame.get<int64_t>(step->in[1].slot); }

  static const Step* load(const Step* step, Frame& frame) {
    frame.set(step->result, read_shared(memory(step, frame) + index(step, frame)));
    return step + 1;
  }

  static const Step* store(const Step* step, Frame& frame) {
    write_shared(memory(step, frame) + index(step, frame), frame.get<T>(step->in[2].slot));
    return step + 1;
  }

  static const Step* load_strided(const Step* step, Frame& frame) {
    const T* from = memory(step, frame);
    const int64_t first = index(step, frame);
    const auto stride = frame.get<int64_t>(step->in[3].slot);
    T* to = frame.output<T>(step);
    if (stride != 1 || !frame.all_active()) {
      for_active_lanes(frame, [=](int lane) { to[lane] = read(from + (first + lane * stride)); });
    } else if ((step->flags & ir::read_only) && frame.lanes % group_lanes == 0) {
      frame.set(step->result, from + first);  // The memory itself serves as the register.
    } else {
      std::memcpy(to, from + first, frame.lanes * sizeof(T));
    }
    return step + 1;
  }

  static const Step* store_strided(const Step* step, Frame& frame) {
    T* to = memory(step, frame);
    const int64_t first = index(step, frame);
    const auto stride = frame.get<int64_t>(step->in[3].slot);
    const Lanes<T> values(frame, step->in[2]);
    if (stride != 1 || !frame.all_active()) {
      for_active_lanes(frame, [=](int lane) { write(to + (first + lane * stride), values[lane]); });
      return step + 1;
    }
    const int lanes = frame.lanes;
    int lane = 0;
    for (; lane + group_lanes <= lanes; lane += group_lanes) {
      std::memcpy(to + first + lane, values.from(lane), group_lanes * sizeof(T));
    }
    if (lane < lanes) std::memcpy(to + first + lane, values.from(lane), (lanes - lane) * sizeof(T));
    return step + 1;
  }

  static const Step* gather(const Step* step, Frame& frame) {
    T* from = memory(step, frame);
    const Lanes<int64_t> indices(frame, step->in[1]);
    T* to = frame.output<T>(step);
    for_active_lanes(frame, [=](int lane) { to[lane] = read_shared(from + indices[lane]); });
    return step + 1;
  }

  static const Step* scatter(const Step* step, Frame& frame) {
    T* to = memory(step, frame);
    const Lanes<int64_t> indices(frame, step->in[1]);
    const Lanes<T> values(frame, step->in[2]);
    for_active_lanes(frame, [=](int lane) { write_shared(to + indices[lane], values[lane]); });
    return step + 1;
  }
};

template <Code code, class T>
struct Atomic {
  static T apply(T& element, T operand, T desired) {
    constexpr auto relaxed = std::memory_order_relaxed;
    const std::atomic_ref<T> shared(element);
    if constexpr (code == Code::atomic_add) {
      return shared.fetch_add(operand, relaxed);
    } else if constexpr (code == Code::atomic_swap_if) {
      shared.compare_exchange_strong(operand, desired, relaxed);
      return operand;
    } else {
      T old = shared.load(relaxed);
      while ((code == Code::atomic_minimum ? operand < old : operand > old) &&
             !shared.compare_exchange_weak(old, operand, relaxed)) {
      }
      return old;
    }
  }

  static constexpr int last = code == Code::atomic_swap_if ? 3 : 2;

  static const Step* scalar(const Step* step, Frame& frame) {
    T& element = frame.get<T*>(step->in[0].slot)[frame.get<int64_t>(step->in[1].slot)];
    frame.set(step->result,
              apply(element, frame.get<T>(step->in[2].slot), frame.get<T>(step->in[last].slot)));
    return step + 1;
  }

  static const Step* vector(const Step* step, Frame& frame) {
    T* memory = frame.get<T*>(step->in[0].slot);
    const Lanes<int64_t> indices(frame, step->in[1]);
    const Lanes<T> operands(frame, step->in[2]), desired(frame, step->in[last]);
    T* old = frame.output<T>(step);
    for_active_lanes(
        frame, [=](int lane) { old[lane] = apply(memory[indices[lane]], operands[lane], desired[lane]); });
    return step + 1;
  }

  static Action action(bool is_vector) { return is_vector ? vector : scalar; }
};

template <Code code>
Action integer_atomic(DType type, bool vector) {
  switch (type) {
    case DType::int32: return Atomic<code, std::int32_t>::action(vector);
    case DType::uint32: return Atomic<code, std::uint32_t>::action(vector);
    case DType::int64: return Atomic<code, std::int64_t>::action(vector);
    case DType::uint64: return Atomic<code, std::uint64_t>::action(vector);
    default: internal_error(std::string("a kernel has an atomic of ") + name_of(type));
  }
}

}  // namespace

Action load_action(DType type, Indexing indexing) {
  return with_bits_of(type, [&]<class T>(T) -> Action {
    if (indexing == Indexing::scalar) return Access<T>::load;
    return indexing == Indexing::strided ? Access<T>::load_strided : Access<T>::gather;
  });
}

Action store_action(DType type, Indexing indexing) {
  return with_bits_of(type, [&]<class T>(T) -> Action {
    if (indexing == Indexing::scalar) return Access<T>::store;
    return indexing == Indexing::strided ? vectorised<Access<T>::store_strided>() : Access<T>::scatter;
  });
}

Action atomic_action(Code code, DType type, bool vector) {
  if (code == Code::atomic_minimum) return integer_atomic<Code::atomic_minimum>(type, vector);
  if (code == Code::atomic_maximum) return integer_atomic<Code::atomic_maximum>(type, vector);
  if (code == Code::atomic_swap_if) {
    return with_bits_of(type, [&]<class T>(T) { return Atomic<Code::atomic_swap_if, T>::action(vector); });
  }
  if (type == DType::float32) return Atomic<Code::atomic_add, float>::action(vector);
  if (type == DType::float64) return Atomic<Code::atomic_add, double>::action(vector);
  return integer_atomic<Code::atomic_add>(type, vector);
}

}  // namespace offhand::backends::cpu
